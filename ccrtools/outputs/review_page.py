"""The folder that `review` makes. Only the frames that the page shows are converted, each of them once."""

import math
from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from ccrtools import console
from ccrtools.analysis.bouts import SourceBouts
from ccrtools.analysis.review_items import Item, Sighting, items_of
from ccrtools.analysis.spool import Spool
from ccrtools.files import digest
from ccrtools.labels.corrections import COLUMNS, Correction, boxes_cell
from ccrtools.labels.tags import NOT_NAMES
from ccrtools.outputs.drawing import colours_of
from ccrtools.outputs.page import Page, file_entry, written_page
from ccrtools.outputs.references import PHOTOS_EACH, References, spread
from ccrtools.records import SCORE_DECIMALS, Record, Region, regions_of
from ccrtools.stages.frame import Frame
from ccrtools.stages.pixels import with_pixels
from ccrtools.stages.read import Reading

CROP_SIDE, SCENE_SIDE = 256, 800
SCENES_A_VIDEO, SECONDS_A_SCENE = 8, 5
"""Besides those of its bouts, so that there is something to see where the model found nobody."""

Entry = dict[str, Any]


@dataclass
class _Wanted:
    """What to make of one frame, and the entries to put the pictures in. A crop with no region is the whole frame."""

    crops: list[tuple[Region | None, Entry]] = field(default_factory=list)
    scene: Entry | None = None


def write_review(
    out: Path,
    sources: Sequence[SourceBouts],
    spool: Spool,
    places: Mapping[str, Path],
    references: References,
    earlier: Sequence[Correction],
    reading: Reading,
) -> None:
    """`earlier` corrections are saved again with the new ones, so that one file always holds them all."""
    with written_page(out, "review") as page, console.progress("making pictures") as advance:
        plan = _Plan(page, places, references)
        records = (record for source in sources for record in plan.add(source, spool.of(source.source)))
        for done, frame in enumerate(with_pixels(records, reading, lambda record: record["needs"]), 1):
            _save(page, frame)
            advance(frame.record["number"] / len(sources), done)
        if lacking := [s.source for s in sources if (s.bouts or s.doubtful) and s.source not in plan.pictured]:
            console.fail(f"{console.some(lacking, 3)}: not found, so shown without pictures. Find it with --videos.")
        items = sorted(plan.items, key=_urgency)
        colours = colours_of([*spool.names, *references.everyone(())])
        individuals = [references.entry(name, page) for name in references.everyone(spool.names)]
        for entry in individuals:
            entry["colour"] = "#{:02x}{:02x}{:02x}".format(*colours[entry["name"]])
        _add_surest_crops(individuals, items)
        rows = list(map(_cells, earlier))
        asked = [(plan.sources[i["source"]]["path"], i["start"], i["end"], i["name"], i["boxes"]) for i in items]
        page.data = {
            "id": digest(repr((asked, rows, [(s["path"], s["fingerprint"]) for s in plan.sources])), 16),
            "columns": COLUMNS,
            "earlier": rows,
            "round": max((one.round for one in earlier), default=0) + 1,
            "individuals": individuals,
            "sources": plan.sources,
            "items": items,
        }


class _Plan:
    """The page's entries, and the frames that their pictures are to come from."""

    def __init__(self, page: Page, places: Mapping[str, Path], references: References) -> None:
        self._page, self._places, self._references = page, places, references
        self.sources: list[Entry] = []
        self.items: list[Entry] = []
        self.pictured: set[str] = set()

    def add(self, source: SourceBouts, records: list[Record]) -> Iterator[Record]:
        place, wanted = self._places.get(source.source), defaultdict[int, _Wanted](_Wanted)
        scenes = {}
        for item in items_of(source, records):
            entry = self._entry(item, is_brief=not source.bouts)
            for view, shown in zip(item.views, entry["views"], strict=True):
                wanted[view[0]["frame"]].crops.append((_region_of(view, item.individual), shown))
            scenes[item.best[0]["frame"]] = item.best[0]
            self.items.append(entry)
        if not source.is_still:
            number = min(math.ceil(source.covered_seconds / SECONDS_A_SCENE), SCENES_A_VIDEO)
            scenes |= {record["frame"]: record for record in spread(records, number)}
        for frame, record in scenes.items():
            wanted[frame].scene = {"time": record["time"], "until": record["until"]}
        self.sources.append(
            file_entry(source.source, self._places)
            | {
                "still": source.is_still,
                "url": place.absolute().as_uri() if place else None,
                "length": source.length or max((end for _, end in source.covered), default=0),
                "covered": source.covered,
                "scenes": [wanted[frame].scene for frame in sorted(scenes)],
            }
        )
        for record in records:
            if (own := wanted.get(record["frame"])) is None:
                continue
            regions = [region for region, _ in own.crops if region]
            is_whole = bool(place or Path(record.get("image", "")).is_file())
            if is_whole or (regions and all(Path(region.get("image", "")).is_file() for region in regions)):
                self.pictured.add(source.source)
                needs = None if is_whole and (own.scene or len(regions) < len(own.crops)) else regions
                yield record | {
                    "source": str(place or source.source),
                    "needs": needs,
                    "wanted": own,
                    "number": len(self.sources) - 1,
                }

    def _entry(self, item: Item, is_brief: bool) -> Entry:
        best, region = item.best
        like = item.likeliest() if item.individual in NOT_NAMES else item.individual
        entry = {"source": len(self.sources), "name": item.individual, "start": item.start, "end": item.end}
        return entry | {
            "track": item.track,
            "certainty": round(item.certainty, SCORE_DECIMALS),
            "reviewed": item.reviewed,
            "brief": is_brief,
            "like": like,
            "match": self._references.match((region or {}).get("match"), like, self._page),
            "boxes": boxes_cell(item.waypoints()),
            "time": best["time"],
            "place": region and "width" in best and _shares(region["box"], best),
            "views": [{"time": record["time"]} for record, _ in item.views],
        }


def _urgency(item: Entry) -> tuple[bool, bool, float, float]:
    """A glimpse comes early however sure its name, since it is lost unless someone decides."""
    return item["reviewed"], not item["brief"], item["certainty"], item["start"] - item["end"]


def _region_of(view: Sighting, individual: str) -> Region | None:
    """Its own; else, in a group, where `localise` put it, or the whole group."""
    record, region = view
    return region or record.get("locations", {}).get(individual) or next(iter(regions_of(record, "group")), None)


def _shares(box: Sequence[float], record: Record) -> list[float]:
    return [round(edge / side, 4) for edge, side in zip(box, (record["width"], record["height"]) * 2, strict=True)]


def _save(page: Page, frame: Frame) -> None:
    wanted: _Wanted = frame.record["wanted"]
    if wanted.scene and frame.picture:
        wanted.scene["picture"] = page.picture(frame.picture, SCENE_SIDE)
    for region, entry in wanted.crops:
        if region or frame.picture:
            picture, box = frame.view(region) if region else (frame.whole, None)
            entry["picture"] = page.picture(picture, CROP_SIDE if region else SCENE_SIDE, box)


def _add_surest_crops(individuals: Sequence[Entry], items: Sequence[Entry]) -> None:
    """For those with no reference photo. There is one to spare, since a bout is never compared with itself."""
    surest: dict[str, list[str]] = defaultdict(list)
    for item in reversed(items):
        surest[item["name"]] += [v["picture"] for v in item["views"] if v["time"] == item["time"] and "picture" in v]
    for entry in individuals:
        if not entry["photos"] and (crops := surest[entry["name"]][: PHOTOS_EACH + 1]):
            entry.update(photos=crops, origin="the surest crops in these results, which may be wrong")


def _cells(one: Correction) -> list[object]:
    times = ["", ""] if one.end == math.inf else [one.start, one.end]
    path = file_entry(str(one.file.path), {})["path"]
    rest = [one.action, one.predicted, one.individual, boxes_cell(one.boxes), one.round, one.file.fingerprint]
    return [path, *times, *rest]
