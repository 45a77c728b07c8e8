import csv
import io
import itertools
import json
import random
from pathlib import Path

import av
import pytest
from barcodes import encode
from PIL import Image
from results import filmed, photographed
from rlang import run_r

from ccrtools.analysis import associations

AWKWARD = ["=Flo", "<b>", "a/b", "NA", "007", "7", "Taï", "Big #2", "$x$", "O'Neil"]


def table(name, header, *rows):
    Path(name).write_text("\n".join([header, *rows]) + "\n", encoding="utf-8")
    return name


def tags(*rows, name="tags.csv"):
    return table(name, "video,start,end,individual", *rows)


def sources(*rows):
    return "--sources", table("sources.csv", "path,camera,recorded,clock_offset", *rows)


def read(path):
    return list(csv.DictReader(io.StringIO(Path(path).read_text(encoding="utf-8"))))


def edges(outcome, *columns):
    """By the two initials, and the year or camera if there is one."""
    assert outcome.status == 0, outcome.err
    return {
        row["a"][0] + row["b"][0] + row.get("year", row.get("camera", "")): " ".join(
            row[column] for column in columns or ("together", "a_only", "b_only")
        )
        for row in csv.DictReader(io.StringIO(outcome.out.decode()))
    }


def random_tags(seed, names="ABCDEF"):
    generator = random.Random(seed)
    starts = [(f"v{generator.randrange(3)}.mp4", generator.randrange(3000) / 10) for _ in range(80)]
    return [
        (v, start, round(start + generator.randrange(1, 200) / 10, 1), generator.choice(names)) for v, start in starts
    ]


def test_a_worked_example_gives_both_indices(ccr):
    """The groups are AB, AB, A, nobody, BC and A. So A and B have x = 2, yA = 2, yB = 1: 2/5 and 2/3.5."""
    rows = ["a.mp4,0,30,Ash", "a.mp4,5,12,Birch", "a.mp4,41,42,Birch", "a.mp4,48,50,Cedar", "b.mp4,0,1,Ash"]
    outcome = ccr("associations", tags(*rows), "--window", 10, "--out", "net")
    assert edges(outcome, "together", "a_only", "b_only", "sri", "hwi") == {
        "AB": "2 2 1 0.4 0.571429",
        "AC": "0 4 1 0.0 0.0",
        "BC": "1 2 0 0.333333 0.5",
    }
    assert Path("net/edges.csv").read_bytes() == outcome.out
    assert Path("net/gbi.csv").read_text() == "Ash,Birch,Cedar\n1,1,0\n1,1,0\n1,0,0\n0,1,1\n1,0,0\n"
    assert [(row["source"], row["start"]) for row in read("net/groups.csv")][3:] == [
        ("a.mp4", "40.0"),
        ("b.mp4", "0.0"),
    ]
    assert Path("net/hwi.csv").read_text().splitlines()[:3:2] == [
        "individual,Ash,Birch,Cedar",
        "Birch,0.571429,0.0,0.5",
    ]
    assert min(Image.open("net/network.png").size) > 600


@pytest.mark.parametrize("seed", range(4))
def test_counts_are_those_of_plain_sets(ccr, seed, monkeypatch):
    monkeypatch.setattr(associations, "ROWS_AT_ONCE", 7)
    rows, seen = random_tags(seed), {name: set() for name in "ABCDEF"}
    for video, start, end, name in rows:
        seen[name] |= {(video, tenth // 70) for tenth in range(round(start * 10), round(end * 10))}
    assert edges(ccr("associations", tags(*(",".join(map(str, row)) for row in rows)), "--window", 7)) == {
        a + b: f"{len(seen[a] & seen[b])} {len(seen[a] - seen[b])} {len(seen[b] - seen[a])}"
        for a, b in itertools.combinations("ABCDEF", 2)
    }


def test_asnipe_makes_the_same_matrices_from_the_groups(ccr):
    run_r("", "asnipe")
    ccr("associations", tags(*(",".join(map(str, row)) for row in random_tags(0))), "--window", 7, "--out", "net")
    script = """gbi <- as.matrix(read.csv("net/gbi.csv", check.names = FALSE))
    for (index in c("SRI", "HWI")) {
      ours <- as.matrix(read.csv(paste0("net/", tolower(index), ".csv"), row.names = 1))
      capture.output(theirs <- get_network(gbi, "GBI", index))
      writeLines(format(max(abs(ours - theirs)) < 1e-6))
    }"""
    assert run_r(script, "asnipe") == ["TRUE", "TRUE"]


def test_r_reads_awkward_names_as_the_manual_says(ccr):
    rows = [f"a.mp4,{start},{start + 2},{name}" for start, name in enumerate(AWKWARD)]
    roster = table("roster.csv", "individual,from,to", "7,2020,")
    ccr("associations", tags(*rows), "--window", 1, *sources(".,,2012,"), "--roster", roster, "--out", "net")
    script = """
    gbi <- as.matrix(read.csv("net/gbi.csv", check.names = FALSE))
    sri <- as.matrix(read.csv("net/sri.csv", check.names = FALSE)[-1])
    rownames(sri) <- colnames(sri)
    edges <- read.csv("net/edges.csv", colClasses = c(a = "character", b = "character"), na.strings = "")
    edges[-(1:2)] <- type.convert(edges[-(1:2)], as.is = TRUE)
    stopifnot(is.numeric(gbi), is.numeric(sri), isSymmetric(sri), !anyNA(edges$a))
    stopifnot(identical(colnames(gbi), colnames(sri)))
    stopifnot(identical(sri[cbind(edges$a, edges$b)], edges$sri), anyNA(edges$sri), !anyNA(colnames(gbi)))
    writeLines(colnames(gbi))"""
    assert sorted(run_r(script)) == sorted(["'=Flo", *AWKWARD[1:]])


def test_a_video_that_ends_on_a_windows_edge_never_reaches_into_the_next_video(ccr):
    rows = [f"{n}.mp4,0,{10 + n / 2000},{'AB'[n % 2]}" for n in range(6)]
    assert edges(ccr("associations", tags(*rows), "--window", 10), "together") == {"AB": "0"}


def test_one_wrong_frame_makes_no_edge_and_costs_no_group(ccr):
    records = filmed("A" * 20 + "." * 10, "...B" + "." * 16 + "B" * 10)
    assert edges(ccr("associations", "--window", 2, given=records)) == {"AB": "0 2 1"}


def test_records_and_their_bouts_give_the_same_network(ccr):
    generator = random.Random(1)
    lanes = [
        "".join(generator.choice(name + "..?") * generator.randrange(1, 20) for _ in range(90))[:600] for name in "ABC"
    ]
    records = filmed(lanes[0][:200] + " " * 40 + lanes[0][240:], *lanes[1:], last=False)
    ccr("bouts", "--out", "bouts.csv", given=records)
    assert edges(ccr("associations", "bouts.csv", "--window", 7)) == edges(
        ccr("associations", "--window", 7, given=records)
    )


def test_partial_time_is_never_evidence_of_absence(ccr):
    rows = ["a.mp4,0,40,Ash", "a.mp4,0,10,Birch", "a.mp4,10,24,partial", "b.mp4,0,50,Birch", "b.mp4,,,partial"]
    outcome = ccr("associations", tags(*rows, "c.jpg,,,Ash", "c.jpg,,,partial"), "--window", 10)
    assert edges(outcome) == {"AB": "1 1 0"}
    assert "8 of 10 groups are left out" in outcome.err
    assert ccr("associations", tags(*rows[3:]), "--window", 10).is_refusal("every window with a name is `partial`")


def test_unnamed_animals_are_marked_and_are_no_nodes(ccr):
    rows = ["a.mp4,0,20,Ash", "a.mp4,0,5,Birch", "a.mp4,12,14,unknown", "a.mp4,0,30,stranger"]
    assert edges(ccr("associations", tags(*rows), "--window", 10, "--out", "net")) == {"AB": "1 1 0"}
    assert [row["unknown"] for row in read("net/groups.csv")] == ["0", "1"]


@pytest.mark.parametrize(
    ("camera", "second", "counts"),
    [
        ("", "10:00:04", "1 0 1"),  # a second late, by a clock that shows whole seconds
        ("", "10:00:06", "0 1 1"),
        ("C1", "10:00:06", "1 0 1"),  # the same camera, within the window
        ("C1", "10:00:08", "0 1 1"),
        ("C1", "10:00:00", "0 1 1"),  # no camera films two videos at once
    ],
)
def test_windows_run_on_across_the_parts_of_a_recording(ccr, camera, second, counts):
    records = filmed("B" * 30, source="2.mts") + filmed("A" * 15, source="1.mts")
    dated = sources(f"1.mts,{camera},2012-03-04 10:00:00,", f"2.mts,{camera},2012-03-04 {second},")
    assert edges(ccr("associations", "--window", 8, *dated, given=records)) == {"AB": counts}


def test_tagged_parts_join_up_by_the_length_of_their_videos(ccr):
    with av.open("1.mp4", "w") as container:
        stream = container.add_stream("mpeg4", 1)
        for frame in [av.VideoFrame(640, 480, "yuv420p") for _ in range(5)] + [None]:
            container.mux(stream.encode(frame))
    dated = sources("1.mp4,,2012-03-04 10:00:00,", "2.mp4,,2012-03-04 10:00:05,")
    assert edges(ccr("associations", tags("1.mp4,0,1,Ash", "2.mp4,0,4,Birch"), "--window", 8, *dated)) == {
        "AB": "1 0 1"
    }


def test_a_burst_of_photos_is_one_group_but_two_cameras_never_share_one(ccr):
    records = [
        r
        for name, mark in zip(("x/1", "x/2", "y/1", "x/3"), "ABCA", strict=True)
        for r in photographed(mark, f"{name}.jpg")
    ]
    times = [
        f"{name}.jpg,,2020-01-13 10:{time},"
        for name, time in (("x/1", "00:50"), ("x/2", "01:10"), ("y/1", "01:00"), ("x/3", "01:50"))
    ]
    outcome = ccr("associations", "--window", 60, *sources("x,X,,", "y,Y,,", *times), given=records)
    assert edges(outcome) == {"AB": "1 1 0", "AC": "0 2 1", "BC": "0 1 1"}


def test_files_that_share_their_folders_time_are_not_simultaneous(ccr):
    records = photographed("A", "x/1.jpg") + photographed("B", "x/2.jpg")
    outcome = ccr("associations", "--window", 60, *sources("x,X,2020-01-13 10:00,"), given=records)
    assert edges(outcome) == {"AB": "0 1 1"}


YEARS = ["12/a.mp4,0,20,Ash", "12/a.mp4,0,10,Birch", "13/a.mp4,0,30,Ash", "13/a.mp4,0,10,Cedar", "13/a.mp4,0,5,Dale"]


def test_a_pair_counts_only_while_both_could_be_there(ccr):
    roster = table("roster.csv", "individual,from,to", "Ash,,", "Birch,,2012", "Cedar,2013-01-05,", "Dale,2000,2011")
    outcome = ccr("associations", tags(*YEARS), "--window", 10, *sources("12,,2012,", "13,,2013,"), "--roster", roster)
    assert edges(outcome, "sri") == {"AB": "0.5", "AC": "0.333333", "AD": "NA", "BC": "NA", "BD": "NA", "CD": "NA"}
    assert "rules out Dale in 1 window" in outcome.err


def test_by_year_somebody_unseen_is_na_unless_the_roster_has_them_alive(ccr):
    command = ["associations", tags(*YEARS), "--window", 10, "--by", "year", *sources("12,,2012,", "13,,2013,")]
    found = edges(ccr(*command, "--out", "net"), "sri")
    assert [found[pair] for pair in ("AB2012", "AB2013", "AC2012", "AC2013")] == ["0.5", "NA", "NA", "0.333333"]
    assert read("net/2013/sri.csv")[0] == {
        "individual": "Ash",
        "Ash": "0.0",
        "Birch": "NA",
        "Cedar": "0.333333",
        "Dale": "0.333333",
    }
    assert {row["date"] for row in read("net/2012/groups.csv")} == {"2012"}
    found = edges(ccr(*command, "--roster", table("roster.csv", "individual,from,to", "Cedar,2013,")), "sri")
    assert (found["AB2013"], found["AC2012"]) == ("0.0", "NA")


def test_by_year_lists_the_undated_and_stops(ccr):
    outcome = ccr("associations", tags(*YEARS), "--window", 10, "--by", "year", *sources("12,,2012,"), "--out", "net")
    assert (outcome.status, outcome.out, Path("net").exists()) == (2, b"", False)
    assert f"no date: {Path('13/a.mp4')}" in outcome.err


def test_by_camera(ccr):
    outcome = ccr("associations", tags(*YEARS[:3]), "--window", 10, "--by", "camera", *sources("12,N,,", "13,S,,"))
    assert edges(outcome, "sri") == {"ABN": "0.5", "ABS": "0.0"}


def test_distance_is_in_body_lengths_at_any_zoom(ccr):
    records = filmed("A" * 20, "B" * 20)
    for record in records:
        zoom = 1 + record["frame"] // 30
        for region in record["regions"]:  # 50 long, and 50 apart
            region["box"] = [zoom * edge for edge in region["box"]]
        points = {region["name"]: region["box"][:2] for region in record["regions"]}
        record["locations"] = {name: {"box": [x, y, x + 5, y + 5], "point": [x, y]} for name, (x, y) in points.items()}
    assert edges(ccr("associations", "--window", 2, given=records), "body_lengths") == {"AB": "1.0"}
    for record in records:
        del record["regions"]
        record["locations"]["Birch"] = {
            "box": [0, 0, 15, 3],
            "point": [v + 30 + 10 * i for i, v in enumerate(record["locations"]["Ash"]["point"])],
        }
    assert edges(ccr("associations", "--window", 2, given=records), "body_lengths") == {"AB": "5.0"}


def test_agreement_is_measured_on_the_windows_that_were_tagged(ccr):
    """Tagged AB 1/2, AC 1/4, BC 0; predicted 1/4, 1/4, 0. By hand, Pearson's r and Spearman's are both sqrt(3)/2."""
    records = filmed("AAAAA", "B....", "...C.", step=1) + filmed("AA", "BB", source="untagged.mp4", step=1)
    labels = tags("a.mp4,0,5,ash", "a.mp4,0,2,Birch", "a.mp4,3,4,Cedar", "a.mp4,4,5,unknown")
    outcome = ccr("associations", "--window", 1, "--min-length", 0, "--labels", labels, "--out", "net", given=records)
    assert edges(outcome, "sri", "predicted_sri", "tagged_sri")["AB"] == "0.428571 0.25 0.5"
    assert list(read("net/agreement.csv")[0].values()) == [
        "sri",
        "4",
        "3",
        "0.866025",
        "0.866025",
        "0.083333",
        "-0.083333",
    ]
    assert "Pearson 0.866" in outcome.err
    assert ccr("associations", "--window", 1, "--labels", tags("z.mp4,0,1,Ash"), given=records).is_refusal("none")


def test_every_file_of_labels_counts_towards_the_agreement(ccr):
    """Tagged, the groups are AB and A in one video, and AB and AB in the other."""
    records = filmed("AA", "BB", step=1) + filmed("AA", "BB", source="b.mp4", step=1)
    first, second = tags("a.mp4,0,2,Ash", "a.mp4,0,1,Birch"), tags("b.mp4,0,2,Ash;Birch", name="more.csv")
    outcome = ccr("associations", "--window", 1, "--labels", first, "--labels", second, given=records)
    assert edges(outcome, "tagged_sri") == {"AB": "0.75"}


@pytest.mark.parametrize(("row", "expected"), [("10,999999", "2 1 1"), ("0,0", "0 3 1")])
def test_a_tag_with_an_open_end_lasts_and_one_with_no_length_tags_nothing(ccr, row, expected):
    labels = tags("a.mp4,0,30,Ash", f"a.mp4,{row},Birch", "b.mp4,0,5,Birch")
    assert edges(ccr("associations", labels, "--window", 10)) == {"AB": expected}


def test_tags_that_run_past_the_end_of_their_video_are_pointed_out(ccr):
    encode("a.mp4", indices=range(25))
    outcome = ccr("associations", tags("a.mp4,0,10,Ash", "a.mp4,0,1,Birch"), "--window", 1)
    assert "tags go on to 10 s, but it ends at 1 s" in outcome.err


def test_what_cannot_give_a_network_is_refused(ccr):
    Path("a.jsonl").write_text("".join(json.dumps(record) + "\n" for record in filmed("AAAA")))
    labels = tags("a.mp4,0,900000,Ash")
    assert ccr("associations", "a.jsonl").is_refusal("--window")
    assert ccr("associations", "a.jsonl", "--window", 0).is_refusal("--window 0")
    assert ccr("associations", labels, "--window", 0.01).is_refusal("Give a longer one")
    assert ccr("associations", "a.jsonl", labels, "--window", 1).is_refusal("mixed")
    assert ccr("associations", "a.jsonl", "--window", 1, "--out", ".").is_refusal("already holds")
    assert ccr("associations", "--window", 1, given=filmed("????")).is_refusal("no individual is named")
    assert ccr("associations", "--window", 1).is_refusal("no records")
