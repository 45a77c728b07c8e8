"""Records made by hand, a character a frame."""

import csv
import io

NAMES = {"A": "Ash", "B": "Birch", "C": "Cedar"}


def filmed(*lanes, source="a.mp4", step=0.2, last=True, tracked=False, names=NAMES):
    """Each lane is one animal, at a place of its own.

    A capital is a name that passes, a small letter one that scores 0.4, `?` an animal like nobody, `.` no animal.
    A space in the first lane is a frame with no record.
    """
    records = []
    for place, marks in enumerate(zip(*lanes, strict=True)):
        if marks[0] == " ":
            continue
        scores, regions = dict.fromkeys(names.values(), 0.01), []
        for lane, mark in enumerate(marks):
            if mark.upper() in names:
                scores[names[mark.upper()]] = 0.9 if mark.isupper() else 0.4
            if mark != ".":
                region = {"box": [50 * lane + 5, 20, 50 * lane + 45, 70], "kind": "animal", "score": 0.9}
                regions.append(region | {"name": names.get(mark)} | ({"track": lane + 1} if tracked else {}))
        times = {"time": round(place * step, 6), "until": round((place + 1) * step, 6)}
        record = {"source": source, "frame": round(place * step * 25), **times, "width": 160, "height": 96}
        named = sorted(region["name"] for region in regions if region["name"])
        records.append(record | {"count": len(regions), "regions": regions, "scores": scores, "names": named})
    if last:
        records[-1]["last"] = True
    return records


def photographed(marks, source="a.jpg", **more):
    return filmed(*marks, source=source, step=0, **more)


def rows_of(outcome):
    """A table on standard output, without its header, and with numbers where they are written."""
    assert outcome.status == 0, outcome.err

    def value(cell):
        return float(cell) if cell.replace(".", "").isdigit() else cell

    return [tuple(map(value, row)) for row in csv.reader(io.StringIO(outcome.out.decode()))][1:]
