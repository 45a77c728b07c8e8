import csv
import json
import shutil
from pathlib import Path

import numpy as np
import pytest
from barcodes import encode, index_of
from PIL import Image
from results import filmed, photographed, rows_of
from safetensors.numpy import save_file

from ccrtools.analysis.audit import audit_figures
from ccrtools.analysis.bouts import bouts_of
from ccrtools.commands.label_options import Labelling
from ccrtools.labels.corrections import named_boxes, read_corrections
from ccrtools.media.stills import as_jpeg

AWKWARD = ["=Flo", "<b>", "a/b", "NA", "007", "Taï", '</script>"', "__proto__"]


@pytest.fixture(autouse=True)
def footage(_fresh_surroundings):
    encode(Path("a.mp4"), indices=range(150))


def made(ccr, records, *options, out="review"):
    outcome = ccr("review", "--out", out, *options, given=records)
    assert outcome.status == 0, outcome.err
    return json.loads(Path(out, "data.js").read_bytes().removeprefix(b"const DATA = ").removesuffix(b";\n"))


def press(tab, *keys):
    """A list is typed."""
    for key in keys:
        tab.keyboard.type(key[0]) if isinstance(key, list) else tab.keyboard.press(key)


def opened(tab, folder="review"):
    tab.goto(Path(folder, "index.html").absolute().as_uri())


def saved(tab):
    with tab.expect_download() as download:
        press(tab, "s")
    download.value.save_as(path := Path("Downloads", download.value.suggested_filename))
    return path


def bouts_after(ccr, records, fixes):
    return sorted(row[1:] for row in rows_of(ccr("bouts", "--corrections", fixes, given=records)))


def scored(records, **scores):
    return [r | {"scores": r["scores"] | {n: s for n, s in scores.items() if n in r["names"]}} for r in records]


def test_the_whole_round_from_keyboard_to_bouts_and_labels(ccr, tab):
    records = scored(filmed("AAAAA.....BBBBB", "CCCCC?????....."), Ash=0.8, Birch=0.6, Cedar=0.7)
    made(ccr, records)
    shutil.move("review", "elsewhere")
    opened(tab, "elsewhere")
    assert tab.locator(".row > :first-child > :first-child").all_inner_texts() == ["unknown", "Birch", "Cedar", "Ash"]
    tab.wait_for_function("() => [...document.querySelectorAll('main img')].every((one) => one.naturalWidth)")
    press(tab, "r", ["bir"], "Enter", "c", "u", "x")
    tab.reload()
    assert tab.inner_text("#title") == "Cedar" and tab.inner_text("#progress").startswith("2 of 4")
    press(tab, "c", "a", ["Willow"], "Tab", ["0:02.2"], "Tab", ["2,0"], "Enter")
    assert "later end" in tab.inner_text("#picker-problem")
    press(tab, "Backspace", ["8"], "Enter")
    fixes = saved(tab)

    expected = [(0, 1, "Ash"), (0, 1, "Cedar"), (1, 2, "Birch"), (2, 3, "unknown"), (2.2, 2.8, "Willow")]
    assert bouts_after(ccr, records, fixes) == expected
    (tags,) = Labelling().tags([fixes])
    truth = tags.at(np.array([0.5, 1.5, 2.5]), ["Ash", "Birch", "Cedar", "Willow"])
    assert tags.path.samefile("a.mp4") and truth.present.argmax(1).tolist() == [2, 1, 3]
    assert truth.taught.tolist() == [[0, 0, 1, 0], [0, 1, 0, 0], [0, 1, 0, 1]]
    (boxes,) = named_boxes(read_corrections(fixes))
    places = {(true.individual, true.box) for own in boxes.frames.values() for true in own}
    assert places == {("Cedar", (55, 20, 95, 70)), ("Birch", (55, 20, 95, 70))}

    # A second round can change its mind, and its file holds the first round too.
    made(ccr, records, "--corrections", fixes)
    opened(tab)
    tab.select_option("#filter", "=Cedar")
    assert "reviewed earlier" in tab.inner_text("#verdict")
    press(tab, "n")
    assert bouts_after(ccr, records, saved(tab)) == [row for row in expected if row[2] != "Cedar"]


def test_awkward_names_stay_text_from_the_page_to_the_table(ccr, tab):
    records = []
    for number, name in enumerate(AWKWARD):
        Image.new("RGB", (160, 96)).save(source := f"#{number} 50%.png")
        records += photographed("A", source, names={"A": name})
    made(ccr, records)
    opened(tab)
    for name in AWKWARD:
        assert tab.inner_text("#title") == name
        press(tab, "c")
    press(tab, "a", ["+new"], "Enter")
    fixes = saved(tab)
    cells = [cell for row in csv.reader(fixes.read_text(encoding="utf-8-sig").splitlines()) for cell in row]
    assert not [cell for cell in cells if cell.startswith(("=", "+", "007"))]
    assert [one.individual for one in read_corrections(fixes)] == [*AWKWARD, "+new"]
    table = csv.DictReader(ccr("bouts", "--corrections", fixes, given=records).out.decode().splitlines())
    assert sorted(row["individual"] for row in table) == sorted(["'=Flo", *AWKWARD[1:], "'+new"])
    assert {path.suffix for path in Path("review/media").rglob("*.*")} == {".jpg"}


def test_an_animal_is_added_by_dragging_on_the_timeline_of_a_video_with_no_bouts(ccr, tab):
    made(ccr, records := filmed("." * 30))
    opened(tab)
    press(tab, "Space")
    tab.wait_for_function("() => document.getElementById('player').currentTime > 0.2")
    box = tab.locator("#timeline").bounding_box()
    for share, step in ((1 / 3, tab.mouse.down), (2 / 3, tab.mouse.up)):
        tab.mouse.move(box["x"] + 110 + share * (box["width"] - 110), box["y"] + box["height"] - 5)
        step()
    press(tab, "a", "ArrowDown", "Enter")
    assert bouts_after(ccr, records, saved(tab)) == [(pytest.approx(2, abs=0.21), pytest.approx(4, abs=0.01), "Birch")]


def test_a_video_with_only_a_glimpse_of_an_animal_is_shown_and_confirming_it_makes_it_count(ccr, tab):
    records = filmed("A.........")
    assert rows_of(ccr("bouts", given=records)) == [("a.mp4", 0, 0.2, "partial")]
    made(ccr, records)
    opened(tab)
    assert tab.inner_text("#title") == "Ash" and "too brief" in tab.inner_text("#facts")
    press(tab, "c")
    assert bouts_after(ccr, records, saved(tab)) == [(0, 0.2, "Ash")]
    shutil.copy("a.mp4", "b.mp4")
    both = filmed("C...??????", source="b.mp4") + records
    assert [item["name"] for item in made(ccr, both, out="both")["items"]] == ["Ash", "unknown"]


def test_only_the_rows_in_sight_are_in_the_page(ccr, tab):
    shutil.move("a.mp4", "gone.mp4")
    outcome = ccr("review", "--min-length", 0, "--max-gap", 0, given=filmed("A." * 2000))
    assert outcome.status == 1 and "--videos" in outcome.err
    opened(tab)
    assert tab.inner_text("#progress").startswith("0 of 2000") and tab.locator("*").count() < 300


def test_pictures_are_of_the_right_frames_and_each_frame_is_shown_once(ccr):
    records = filmed("AAAAAAAA..", "BBBBBBBB..")
    records[5]["regions"][0]["score"] = 1
    for record in records:
        record["regions"][:1] = [region | {"box": [0, 0, 160, 96]} for region in record["regions"][:1]]
    data = made(ccr, records)
    ash, birch = data["items"]
    shown = [*ash["views"], *data["sources"][0]["scenes"]]
    assert [index_of(np.asarray(Image.open(Path("review", one["picture"])))) for one in shown] == [
        round(one["time"] * 25) for one in shown
    ]
    assert ash["time"] == 1 and [view["time"] for view in birch["views"]] == [view["time"] for view in ash["views"]]


def test_a_bout_is_asked_about_track_by_track_and_each_unnamed_animal_on_its_own(ccr):
    records = filmed("AAAAA.......", ".....AAAAAAA", "???????.....", "...?????????", tracked=True)
    items = sorted((item["track"], item["name"], item["start"], item["end"]) for item in made(ccr, records)["items"])
    assert items == [(1, "Ash", 0, 1), (2, "Ash", 1, 2.4), (3, "unknown", 0, 1.4), (4, "unknown", 0.6, 2.4)]


def test_results_with_no_box_for_each_animal_are_shown_by_their_group_or_frame(ccr):
    grouped = [record | {"regions": [{"box": [0, 0, 80, 40], "kind": "group"}]} for record in filmed("AAA", "???")]
    whole = [{key: value for key, value in r.items() if key not in ("regions", "count")} for r in filmed("AAA")]
    for out, records, sizes in (("group", grouped, [(80, 40)] * 2), ("whole", whole, [(160, 96)])):
        items = made(ccr, records, out=out)["items"]
        assert [Image.open(Path(out, item["views"][0]["picture"])).size for item in items] == sizes


def test_what_is_made_is_never_taken_for_footage(ccr):
    made(ccr, filmed("AAA"))
    assert ccr("render", "--out", "named", given=filmed("AAA")).status == 0
    assert {Path(record["source"]).name for record in ccr("frames", ".", "--end", 0.1).records} == {"a.mp4"}


def test_saved_crops_are_enough_when_the_video_has_gone(ccr):
    assert ccr("track", "--out", "crops", given=filmed("AAAAA")).status == 0
    Path("a.mp4").unlink()
    (item,) = made(ccr, b"", "crops")["items"]
    assert [Image.open(Path("review", view["picture"])).size for view in item["views"]] == [(40, 50)] * 4


def test_reference_photos_come_from_a_folder_or_a_gallery_or_the_surest_crops_and_say_so(ccr):
    Path("photos/birch").mkdir(parents=True)
    Image.new("RGB", (30, 20)).save("photos/birch/1.png")
    thumbnail = as_jpeg(np.zeros((8, 8, 3), np.uint8))
    card = {"format": 1, "kind": "face", "is_gallery": True, "arch": "", "backbone": "", "side": 8}
    card["photos"] = [{"name": "Cedar", "label": "1.jpg", "digest": ""}]
    arrays = {"thumbnails": np.frombuffer(thumbnail, np.uint8), "thumbnail_ends": np.array([len(thumbnail)])}
    Path("ccr-models").mkdir()
    save_file(arrays, "ccr-models/gallery-face.safetensors", {"ccrtools": json.dumps(card)})
    ash, birch, cedar = made(ccr, filmed("AAA"))["individuals"]
    assert "surest crops" in ash["origin"] and not birch["photos"] and cedar["origin"] == "enrolled photos"
    assert Path("review", cedar["photos"][0]).read_bytes() == thumbnail
    assert made(ccr, filmed("AAA"), "--photos", "photos", out="own")["individuals"][1]["origin"] == "your photos"
    assert ccr("review", "--out", "own", given=filmed("AAA")).is_refusal("already holds")


def test_an_audit_folder_is_the_same_whatever_was_predicted(ccr):
    for out, lane in (("one", "A" * 30), ("other", "." * 20 + "B?" * 5)):
        made(ccr, filmed(lane), "--audit", 2, out=out)
    one, other = (  # x264 does not give the same bytes twice on every processor
        {path.relative_to(out): path.suffix == ".mp4" or path.read_bytes() for path in Path(out).rglob("*.*")}
        for out in ("one", "other")
    )
    assert one == other


def test_an_audit_from_keyboard_to_figures(ccr, tab):
    Image.new("RGB", (160, 96)).save("b.png")
    records = filmed("A" * 15 + "B" * 15) + photographed(".", "b.png")
    stretches = made(ccr, records, "--audit", 9, out="audit")["stretches"]
    keys = {("a.mp4", 0): ["1", "3", "Enter"], ("a.mp4", 3): ["f", ["007"], "Enter", "2", "Enter"], ("b.png", 0): ["n"]}
    opened(tab, "audit")
    for stretch in stretches:
        if not stretch["still"]:
            tab.wait_for_function("() => document.getElementById('player').currentTime > 0")
            assert tab.evaluate("document.getElementById('player').duration") == 3
            clip = ccr("frames", Path("audit", stretch["media"]), "--end", 0.01, "--out", f"first{stretch['start']}")
            assert index_of(np.asarray(Image.open(clip.records[0]["image"]))) == stretch["start"] * 25
        press(tab, *keys[stretch["name"], stretch["start"]])
        tab.reload()
    figures = audit_figures(saved(tab), bouts_of(records, 0.5, 1))
    assert (figures.answered, figures.overall.precision.value, figures.overall.recall.value) == (3, 1, 0.5)
    assert list(figures.individuals) == ["007", "Ash", "Birch", "Cedar"]
