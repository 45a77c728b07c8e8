"""Each guide, followed from its own text on drawn footage. The test plays the person who reviews and audits."""

import csv
import json
import re
import shlex
import shutil
from pathlib import Path

import av
import draw_troop
import numpy as np
import pytest
from annotated import as_csv, boris, saved, via3
from PIL import Image
from rlang import run_r

DOCS = Path(__file__).parents[1] / "docs"
PLACES = ((60, 40), (420, 60), (230, 210))
SECONDS = 2


class Guide:
    def __init__(self, name):
        self.text = (DOCS / name).read_text(encoding="utf-8")
        for table in ("sources", "roster", "deployments"):
            if found := re.search(rf"`{table}\.csv`[^`]*(?:`\w+`[^`]*)*```csv\n(.*?)```", self.text, re.DOTALL):
                saved(f"{table}.csv", found[1])

    def blocks(self, language):
        return re.findall(rf"^```{language}\n(.*?)^```", self.text, re.DOTALL | re.MULTILINE)

    def follow(self, ccr, cast, quicker, model, failing=()):
        """What each command said. `quicker` is added to the one that makes a model, which `model` then replaces."""
        said = {}
        for line in "".join(self.blocks("sh")).splitlines():
            assert re.fullmatch(r"ccrtools [\w ./-]+", line), "it must mean the same in every shell"
            words = shlex.split(line)[1:]
            makes_model = words[0] in ("train", "enrol")
            said[line] = outcome = ccr(*words, *quicker * makes_model)
            assert outcome.status == (words[0] in failing), (line, outcome.err)
            if makes_model:
                (made,) = Path("ccr-models").glob("*.safetensors")
                shutil.copy(model / made.name, made)
            elif words[0] == "review":
                (answer if "--audit" in words else review)(page_data(words[-1]), cast)
        return lambda start: next(outcome for line, outcome in said.items() if line.startswith(f"ccrtools {start}"))

    def in_r(self, *questions, package=None):
        """The answers, after the guide's own R; a block that needs a package is run only if that is asked for."""
        blocks = [block for block in self.blocks("r") if "::" not in block or f"{package}::" in block]
        return run_r("".join(blocks) + "".join(f'cat({one}, "\\n", sep = " ")\n' for one in questions), package)


def page_data(folder):
    return json.loads(Path(folder, "data.js").read_bytes().removeprefix(b"const DATA = ").removesuffix(b";\n"))


def review(page, cast):
    """Names each animal by where it stands, and adds any that a video lacks. Nobody looks at the empty photos."""
    rows, found = [], set()
    for item in page["items"]:
        source = page["sources"][item["source"]]
        x1, y1, x2, y2 = np.multiply(item["place"] or [0] * 4, draw_troop.SIZE * 2)
        standing = zip(cast[Path(source["name"])], PLACES, strict=False)
        name = next((name for name, (x, y) in standing if x1 < x + 60 < x2 and y1 < y + 40 < y2), "")
        action = "confirm" if name == item["name"] else "rename" if name else "remove"
        cells = [item["start"], item["end"], action, item["name"], name, item["boxes"], page["round"]]
        rows.append([source["path"], *cells, source["fingerprint"]])
        found.add((item["source"], name, item["start"], item["end"]))
    for at, source in enumerate(page["sources"]):
        for name in cast[Path(source["name"])]:
            if not source["still"] and (at, name, 0, SECONDS) not in found:
                rows.append([source["path"], 0, SECONDS, "add", "", name, "", page["round"], source["fingerprint"]])
    saved("corrections.csv", as_csv(page["columns"], *rows))


def answer(page, cast):
    rows, totals = [], [len(page["stretches"]), page["outOf"]]
    for number, one in enumerate(page["stretches"], 1):
        seen = "; ".join(cast[Path(one["name"])])
        rows.append([number, one["path"], one["start"], one["end"], "yes", seen, *totals, one["fingerprint"]])
    saved("answers.csv", as_csv(page["columns"], *rows))


def draw(path, names, when=None):
    """A photo, or a video in which nobody moves."""
    rng = np.random.default_rng(list(path.as_posix().encode()))
    picture = draw_troop.scenery(rng)
    for name, place in zip(names, PLACES, strict=False):
        picture.paste(sprite := draw_troop.animal(name, 120, rng), place, sprite)
    path.parent.mkdir(parents=True, exist_ok=True)
    if path.suffix == ".JPG":
        (exif := Image.Exif()).get_ifd(0x8769)[0x9003] = when.replace("-", ":")
        picture.save(path, exif=exif, quality=90)
        return
    with av.open(path, "w") as container:
        container.metadata.update({"creation_time": when} if when else {})
        stream = container.add_stream("libx264", 6, {"preset": "veryfast"}, width=picture.width, height=picture.height)
        for _ in range(6 * SECONDS):
            container.mux(stream.encode(av.VideoFrame.from_image(picture)))
        container.mux(stream.encode())


def lines_in(path):
    return list(map(json.loads, Path(path).read_bytes().splitlines()))


def numbers(line):
    return pytest.approx([float(word.replace("NA", "nan")) for word in line.split()], abs=1e-3, nan_ok=True)


TAPES = {
    "tape-01": ["Ash Birch", "Ash Birch Cedar", "Cedar Hazel", ""],
    "tape-02": ["Ash", "Birch Hazel Cedar", "Ash Birch"],
    "tape-03": ["Ash Rowan", "Rowan Hazel", "Birch"],
    "card-01": ["Ash Hazel"],
}


def test_the_guide_to_networks_ends_in_those_that_were_drawn(ccr, best, tiny_backbone):
    guide = Guide("guide-networks.md")
    cast = {Path(f"footage/{tape}/{n}.mp4"): who.split() for tape, own in TAPES.items() for n, who in enumerate(own, 1)}
    for path, names in cast.items():  # The card's clock is an hour ahead, so it is still 2014.
        draw(path, names, "2015-01-01T00:30:00" if "card-01" in path.parts else None)
    # Willow has grown up to look just like Cedar, who is dead.
    cast[lookalike := Path("footage/tape-03/4.mp4")] = ["Willow", "Hazel"]
    draw(lookalike, ["Cedar", "Hazel"])

    tagged, kept_back = list(cast)[:7], list(cast)[7:10]
    states = [(SECONDS * at, name) for at, path in enumerate(tagged) for name in cast[path]]
    events = sorted((start + side, name, "rest") for start, name in states for side in (0, SECONDS - 0.01))
    project = boris(*events, lengths={f"E:/{path.as_posix()}": SECONDS for path in tagged})
    project["observations"]["one"]["media_info"]["fps"] = {}
    saved("tagged.boris", project)
    marks = [(str(at), [0, SECONDS], [], {"1": name}) for at, path in enumerate(kept_back, 1) for name in cast[path]]
    saved("kept-back.json", via3(*marks, files=[path.relative_to("footage").as_posix() for path in kept_back]))

    said = guide.follow(ccr, cast, ("--backbone", tiny_backbone, "--epochs", 1, "--preset", "baseline"), best)

    assert "No problems found" in said("labels").out.decode()
    assert not [record for record in lines_in("results/tape-03/4.mp4.jsonl") if "Cedar" in record["names"]]
    years = {line["year"]: line for line in lines_in("ap.jsonl") if "year" in line}
    assert {year: line["tested"] for year, line in years.items()} == {2012: False, 2013: True, 2014: False}
    assert years[2013]["map"] > 0.6 and Path("networks/2012/network.png").is_file()
    *_, error = lines_in("error.jsonl")
    assert (error["answered"], error["precision"], error["recall"]) == (len(cast), 1, 1)
    methods = Path("methods.txt").read_text(encoding="utf-8")
    assert "12 videos" in methods and "precision was 100.0%" in methods and "not on record" not in methods

    found = guide.in_r("years", "colnames(gbi)", "dim(gbi)", 'networks$"2012"["Ash", ]', 'strength["Cedar", ]')
    assert [line.split() for line in found[:3]] == [
        ["2012", "2013", "2014"],
        ["Ash", "Birch", "Cedar", "Hazel", "Rowan", "Willow"],
        ["6", "6"],
    ]
    assert numbers(found[3]) == [0, 3 / 5, 1 / 6, 0, np.nan, 0]
    assert numbers(found[4]) == [1 / 6 + 2 / 5 + 2 / 3, np.nan, np.nan]
    if run_r('cat(requireNamespace("asnipe", quietly = TRUE))') == ["TRUE"]:
        assert numbers(guide.in_r('network["Ash", "Birch"]', package="asnipe")[-1]) == [3 / 5]


CARDS = {
    "ridge/IMG_0001.JPG": ("2024-03-01 09:00:00", "Ash"),
    "ridge/IMG_0002.JPG": ("2024-03-01 09:20:00", "Ash Birch"),
    "ridge/IMG_0003.JPG": ("2024-03-03 18:00:00", ""),
    "ridge/IMG_0004.MP4": ("2024-03-08 06:00:00", "Ash"),
    "ridge/IMG_0005.JPG": ("2024-03-10 07:00:00", "Cedar"),
    "ford/IMG_0001.JPG": ("2024-03-03 00:30:00", "Hazel"),
    "ford/IMG_0002.JPG": ("2024-03-05 13:00:00", "Rowan"),
    "ford/IMG_0003.JPG": ("2024-03-07 13:00:00", "Birch"),
    "ford/IMG_0004.JPG": ("2024-03-09 13:00:00", "Ash"),
}
UNDETECTED, UNLISTED = "ford/IMG_0002.JPG", "ford/IMG_0003.JPG"


def test_the_guide_to_camera_traps_ends_in_the_visits_that_were_drawn(ccr, troop, enrolled, tiny_backbone):
    guide = Guide("guide-camera-traps.md")
    shutil.copytree(troop / "photos", "catalogue")
    cast, images = {Path("cards", name): who.split() for name, (_, who) in CARDS.items()}, []
    for name, (when, who) in CARDS.items():
        draw(Path("cards", name), who.split(), when)
        places = PLACES[: len(who.split()) * (name != UNDETECTED)]
        boxes = [{"category": "1", "conf": 0.9, "bbox": [x / 640, y / 360, 120 / 640, 80 / 360]} for x, y in places]
        entry = {"file": name.replace("/", "\\"), "detections": boxes}
        if name.endswith(".MP4"):
            frames = [0, 3, 6, 9]
            entry |= {"frames_processed": frames, "detections": [boxes[0] | {"frame_number": n} for n in frames]}
        images += [entry] * (name != UNLISTED)
    saved("megadetector.json", {"images": images, "detection_categories": {"1": "animal"}})

    failing = ("run", "review", "captures", "eval-ap", "export")  # each says that one file has no result
    said = guide.follow(ccr, cast, ("--backbone", tiny_backbone), enrolled, failing)

    assert Path(said("run --status").records[0]["source"]) == Path("cards", UNLISTED)
    with Path("secr/captures.csv").open(encoding="utf-8") as file:
        rows = [(row["individual"], row["camera"], row["time"], row["reviewed"]) for row in csv.DictReader(file)]
    assert rows == [
        ("Hazel", "Ford", "2024-03-02 23:30:00", "TRUE"),
        ("Ash", "Ford", "2024-03-09 12:00:00", "TRUE"),
        ("Ash", "Ridge", "2024-03-01 09:00:00", "TRUE"),
        ("Birch", "Ridge", "2024-03-01 09:20:00", "TRUE"),
        ("Ash", "Ridge", "2024-03-08 06:00:00", "TRUE"),
        ("Cedar", "Ridge", "2024-03-10 07:00:00", "TRUE"),
    ]
    *_, error = lines_in("error.jsonl")
    assert (error["answered"], error["precision"], error["recall"]) == (8, 1, 7 / 8)
    methods = Path("methods.txt").read_text(encoding="utf-8")
    assert "1 video (2.0 s) and 7 photographs" in methods and "recall 87.5%" in methods
    assert ccr("enrol", "corrections.csv").status == 0
    assert "Cedar" in {line["individual"] for line in ccr("enrol", "--list").records}

    visits, days = guide.in_r('visits["Ash", c("Ford", "Ridge")]', 'days[c("Ford", "Ridge")]')
    assert numbers(visits) == [1, 2] and numbers(days) == [9.5 - 1, 8]
    if run_r('cat(requireNamespace("secr", quietly = TRUE))') == ["TRUE"]:
        assert numbers(guide.in_r("dim(history)", package="secr")[-1]) == [4, 10, 2]
