import csv
import io
from pathlib import Path

import pytest
from PIL import Image
from results import filmed, photographed
from rlang import run_r

from ccrtools.errors import SetupError
from ccrtools.labels.deployments import read_deployments

AWKWARD = ["=Flo", "<b>", "a/b", "NA", "NONE", "007", "7", "Taï", "Big #2", "Big_#2", "Big%20#2", "O'Neil", 'a"b']


def table(name, header, *rows):
    Path(name).write_text("\n".join([header, *rows]) + "\n", encoding="utf-8")
    return name


def sources(*rows):
    return "--sources", table("sources.csv", "path,camera,recorded,clock_offset", *rows)


def deployed(*rows):
    return "--deployments", table("deployments.csv", "camera,x,y,start,end", *rows), "--out", "secr"


def trapped(path, when, marks=".", serial=None, **more):
    """A photo from March 2024, with its time in EXIF, and its record. With no time, a file that cannot be read."""
    Path(path).parent.mkdir(parents=True, exist_ok=True)
    Path(path).touch()
    if when:
        exif = Image.Exif()
        exif.get_ifd(0x8769).update({0x9003: f"2024:03:{when}:00"} | ({0xA431: serial} if serial else {}))
        Image.new("RGB", (8, 8)).save(path, exif=exif)
    return photographed(marks, path, **more)


def listed(outcome, *columns):
    assert outcome.status == 0, outcome.err
    rows = csv.DictReader(io.StringIO(outcome.out.decode()))
    return [" ".join(row[column] for column in columns).replace("2024-03-", "").strip() for row in rows]


def lines(name):
    return [line for line in Path("secr", name).read_text(encoding="utf-8").splitlines() if line[0] != "#"]


def test_sightings_merge_while_each_follows_the_last_within_the_interval(ccr):
    times = ["01 10:00", "01 10:30", "01 10:55", "01 11:26"]
    records = [r for n, when in enumerate(times) for r in trapped(f"n/{n}.jpg", when, "A")]
    records += trapped("n/9.jpg", "01 10:10", "B?") + trapped("s/0.jpg", "01 11:05", "A")
    cameras = sources("n,North,,", "s,South,,-1h")
    assert listed(
        ccr("captures", *cameras, given=records[::-1]), "individual", "camera", "time", "end", "files", "with"
    ) == [
        "Ash North 01 10:00:00 01 10:55:00 3 Birch",
        "Birch North 01 10:10:00 01 10:10:00 1 Ash",
        "unknown North 01 10:10:00 01 10:10:00 1 Ash; Birch",
        "Ash North 01 11:26:00 01 11:26:00 1",
        "Ash South 01 10:05:00 01 10:05:00 1",
    ]
    assert len(listed(ccr("captures", *cameras, "--independence", "1h", given=records), "time")) == 4


def test_a_bout_has_its_own_time_and_runs_on_into_the_next_part(ccr):
    records = filmed("." * 10 + "A" * 15, source="1.mp4") + filmed("A" * 5, source="2.mp4")
    dated = sources(".,C1,,", "1.mp4,,2024-03-01 23:59:58,", "2.mp4,,2024-03-02 0:00:04,")
    assert listed(ccr("captures", *dated, "--independence", 0, given=records), "time", "end") == [
        "02 00:00:00 02 00:00:05"
    ]


def test_a_clip_with_one_glimpse_is_an_unidentified_visit_and_never_empty(ccr):
    outcome = ccr("captures", *sources("a.mp4,C1,2024-03-01 10:00:00,"), given=filmed("..A..", step=1))
    assert outcome.out.splitlines()[1].startswith(b"unknown,C1,2024-03-01 10:00:02")


def test_a_capture_is_reviewed_if_any_of_it_was(ccr):
    records = trapped("1.jpg", "01 10:00", "AB", "S77") + trapped("2.jpg", "01 10:01", "A", "S77")
    review = table("review.csv", "video,start,end,action,predicted,individual", "2.jpg,,,confirm,Ash,Ash")
    assert listed(ccr("captures", "--corrections", review, given=records), "individual", "camera", "reviewed") == [
        "Ash S77 TRUE",
        "Birch S77 FALSE",
    ]


def test_a_name_that_the_roster_rules_out_is_an_unidentified_visit(ccr):
    records = trapped("1.jpg", "01 23:00", "A", "S77") + trapped("2.jpg", "02 10:00", "A", "S77")
    outcome = ccr("captures", "--roster", table("roster.csv", "individual,from,to", "Ash,,2024-03-01"), given=records)
    assert listed(outcome, "individual") == ["Ash", "unknown"]


def test_sources_with_no_time_or_no_camera_are_listed_and_the_command_stops(ccr):
    records = trapped("a/1.jpg", None, "A") + trapped("b/1.jpg", "01 10:00", "A")
    for options, words in [
        ((), "no date and time of day: a/1.jpg"),
        (sources("a,A,2024-03-01 9:00,"), "no camera: b/1.jpg"),
    ]:
        outcome = ccr("captures", *options, given=records)
        assert (outcome.status, outcome.out, words in outcome.err) == (2, b"", True)


def test_secr_gets_named_captures_and_the_days_that_each_trap_worked(ccr):
    records = (
        trapped("n/1.jpg", "01 19:00", "A") + trapped("n/2.jpg", "04 08:00", "A?") + trapped("n/3.jpg", "04 20:00", "A")
    )
    records += (
        trapped("n/4.jpg", "03 08:00", "C") + trapped("s/1.jpg", "02 01:00") + trapped("s/2.jpg", "03 13:00", "B")
    )
    rows = ["N,0,0,2024-03-01 18:00,2024-03-02", "n,0,0,2024-03-04,2024-03-04", "S,500,0,2024-03-01,2024-03-03 12:00"]
    outcome = ccr("captures", *deployed(*rows, "S,500,900.5,2024-03-03 12:00,2024-03-04"), given=records)
    assert lines("secr-traps.txt") == ["N 0 0 0.25 1 0 1", "S 500 0 1 1 0.5 0", "S~2 500 900.5 0 0 0.5 1"]
    assert lines("secr-captures.txt") == ["1 Ash 1 N", "1 Ash 4 N", "1 Ash 4 N", "1 Birch 3 S~2"]
    assert listed(outcome, "individual", "occasion")[1:4] == ["Cedar", "Ash 4", "unknown 4"]
    assert "Cedar at N on 2024-03-03 08:00:00: that camera had no effort" in outcome.err
    assert Path("secr/captures.csv").read_bytes() == outcome.out


def test_occasions_may_be_longer_and_a_survey_may_catch_nobody(ccr):
    ccr("captures", *deployed("n,0,0,2024-03-01,2024-03-10"), "--occasion", 7, given=trapped("n/1.jpg", "09 10:00"))
    assert (lines("secr-traps.txt"), lines("secr-captures.txt")) == (["n 0 0 7 3"], ["1 NONE 2 n"])


def unlooked(records):
    return [record | {"looked": False} for record in records]


@pytest.mark.parametrize(
    ("middle", "days"),
    [
        (lambda: trapped("n/2.jpg", "03 12:00"), "1 1 1 1 1 1"),
        (lambda: unlooked(trapped("n/2.jpg", "03 12:00")), "1 1 0 1 1 1"),
        (lambda: trapped("n/2.jpg", "03 12:00") and [], "1 1 0 1 1 1"),  # on the disk, but not in the input
        (lambda: trapped("n/card2/2.jpg", "02 12:00") and trapped("n/card2/3.jpg", "04 12:00") and [], "1 0 0 0 1 1"),
        (lambda: unlooked(trapped("n/2.jpg", "01 18:00")), "0.5 1 1 1 1 1"),
        (lambda: trapped("n/2.jpg", None) and [], "0.5 0 0 0 0.5 1"),  # no time: between its neighbours by name
        (lambda: trapped("n/9.jpg", None) and [], "1 1 1 1 0.5 0"),
        (lambda: trapped("n/card2/1.jpg", None) and [], "0 0 0 0 0 0"),  # nothing says when it was
    ],
)
def test_the_time_of_files_that_were_not_processed_is_never_a_zero(ccr, middle, days):
    records = trapped("n/1.jpg", "01 12:00", "A") + middle() + trapped("n/5.jpg", "05 12:00")
    outcome = ccr("captures", *deployed("n,0,0,2024-03-01,2024-03-06", "s,9,9,2024-03-01,2024-03-06"), given=records)
    assert lines("secr-traps.txt") == [f"n 0 0 {days}", "s 9 9 0 0 0 0 0 0"]
    assert lines("secr-captures.txt") == ["1 NONE 6 n" if days.startswith("0 ") else "1 Ash 1 n"]
    assert f"{6 - sum(map(float, days.split())):.1f} camera-days" in outcome.err or "0" not in days
    assert ("not processed" in outcome.err) == (len(lines("unprocessed.csv")) > 1) == ("0" in days)


def test_an_undated_file_where_the_numbers_began_again_may_be_at_either_end(ccr):
    records = trapped("n/1.jpg", "04 12:00") + unlooked(trapped("n/2.jpg", None)) + trapped("n/3.jpg", "02 12:00")
    ccr("captures", *deployed("n,0,0,2024-03-01,2024-03-05"), given=records)
    assert lines("secr-traps.txt") == ["n 0 0 0 0.5 1 0.5 0"]


def test_a_listed_file_with_no_result_and_an_unfinished_video_lose_their_time(ccr):
    records = filmed("AAAAA", source="n/1.mp4", last=False) + filmed("..", source="n/3.mp4")
    times = [f"n/{day}.mp4,,2024-03-0{day} 5:59:59," for day in (1, 2, 3)] + ["n/4.mp4,,2024-03-04,"]
    ccr("captures", *sources(*times), *deployed("n,0,0,2024-03-01,2024-03-05"), given=records)
    assert (lines("secr-traps.txt"), lines("secr-captures.txt")) == (["n 0 0 0.25 0 1 0 1"], ["1 Ash 1 n"])


def test_footage_that_has_moved_is_not_taken_for_unprocessed(ccr):
    records = [record | {"source": "/gone/n/1.jpg"} for record in trapped("n/1.jpg", "01 12:00", "A")]
    ccr("captures", *sources("n/1.jpg,N,2024-03-01 12:00,"), *deployed("N,0,0,2024-03-01,2024-03-01"), given=records)
    assert lines("secr-traps.txt") == ["N 0 0 1"]


def test_a_camera_that_fell_silent_or_was_never_deployed_is_reported(ccr):
    records = trapped("n/1.jpg", "01 12:00", "A", "S77")
    assert ccr("captures", *deployed("w,0,0,2024-03-01,2024-03-30"), given=records).is_refusal("no row for camera S77")
    assert "no file after 2024-03-01" in ccr("captures", *deployed("n,0,0,2024-03-01,2024-03-30"), given=records).err


def test_a_path_that_names_two_cameras_names_neither(ccr):
    outcome = ccr(
        "captures",
        *deployed("1,0,0,2024-03-01,2024-03-02", "2,9,9,2024-03-01,2024-03-02"),
        given=trapped("1/2/a.jpg", "02 12:00", "A"),
    )
    assert (outcome.status, "no camera: 1/2/a.jpg" in outcome.err) == (2, True)


def awkward_survey(ccr):
    records = [r for n, name in enumerate(AWKWARD) for r in trapped(f"{n}.jpg", "01 12:00", "A", names={"A": name})]
    ccr("captures", *sources(".,Old well #1,,"), *deployed("Old well #1,0,0,2024-03-01 6:00,2024-03-02"), given=records)


def test_awkward_names_stay_distinct_and_come_back_in_r(ccr):
    awkward_survey(ccr)
    script = """
    caught <- read.table("secr/secr-captures.txt", colClasses = "character")
    traps <- read.table("secr/secr-traps.txt", row.names = 1)
    listed <- read.csv("secr/captures.csv", colClasses = c(individual = "character"), na.strings = "")
    stopifnot(!anyNA(caught), !"NONE" %in% caught$V2, caught$V4 %in% rownames(traps), traps == c(0, 0, 0.75, 1))
    stopifnot(is.logical(listed$reviewed), !anyNA(as.POSIXct(listed$time, tz = "UTC")), !anyNA(listed$individual))
    writeLines(URLdecode(c(rownames(traps), caught$V2)))"""
    assert run_r(script) == ["Old well #1", *sorted(AWKWARD)]


def test_secr_reads_the_files_with_the_call_in_their_first_line(ccr):
    awkward_survey(ccr)
    script = """setwd("secr")
    capture.output(history <- eval(parse(text = substring(readLines("secr-captures.txt", 1), 3))))
    writeLines(format(c(dim(history), sum(usage(traps(history))) * 4), trim = TRUE))"""
    assert run_r(script, "secr") == [str(len(AWKWARD)), "2", "1", "7"]


@pytest.mark.parametrize(
    ("degrees", "metres", "zone"),
    [
        ("7.65,-8.5", (555146.24, 845637.16), "29N"),
        ('"2,3333 S",34.8333 E', (703867.29, 9741965.99), "36S"),
        ("64.9,179.9", (637227.83, 7200455.69), "60N"),
    ],
)
def test_degrees_become_the_metres_that_proj_gives(degrees, metres, zone):
    found = read_deployments(Path(table("d.csv", "Station,Lat,Long,From,To", f"A,{degrees},2024-03-01,2024-03-02")))
    assert (found.traps[0].position, zone in found.grid) == (pytest.approx(metres, abs=0.06), True)


@pytest.mark.parametrize(
    ("rows", "words"),
    [
        (["A,34.81,-2.33,2024-03-01,2024-03-02"], "look like degrees"),
        (["A,0,0,2024-03-01,"], "needs the day of both"),
        (["A,0,0,2024-03,2024-04"], "needs the day of both"),
        (["A,0,0,2024-03-02,2024-03-01"], "is not after"),
        (["A,0,0,2024-03-01,2024-03-02", "A,9,9,2024-03-02,2024-03-03"], "line 3: A is somewhere else"),
        (["A,,0,2024-03-01,2024-03-02"], r"x \(empty\) is not a number"),
        (["A,0,0,1924-03-01,2024-03-02"], "Check the years"),
    ],
)
def test_a_doubtful_deployment_is_refused(rows, words):
    with pytest.raises(SetupError, match=words):
        read_deployments(Path(deployed(*rows)[1]))
