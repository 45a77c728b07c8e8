from fractions import Fraction
from pathlib import Path

import av
import numpy as np
import pytest
from barcodes import INTERLACED, encode, index_of
from PIL import Image
from results import filmed, photographed

from ccrtools.outputs.drawing import colours_of

UNEVEN = np.cumsum([0, *[0.04, 0.1, 0.02, 0.3] * 6]).round(3).tolist()


def decoded(path):
    with av.open(path) as container:
        frames = [(frame.time, frame.to_ndarray(format="rgb24")) for frame in container.decode(video=0)]
        return *zip(*frames, strict=True), container.duration / av.time_base


def black(path="a.mp4", frames=25):
    return encode(Path(path), indices=range(frames), draw=lambda _, size: np.zeros((*size[::-1], 3), np.uint8))


def left_edge(pixels, colour):
    """Where a box of that colour begins, halfway down the boxes of `filmed`; None if there is none."""
    row = pixels[45].astype(float)
    is_like = row @ colour > 0.9 * np.linalg.norm(row, axis=1) * np.linalg.norm(colour) + 1000
    return int(is_like.argmax()) if is_like.any() else None


@pytest.mark.parametrize(
    ("name", "made", "size"),
    [
        ("uneven.mp4", {"times": UNEVEN}, (640, 384)),
        ("turned.mp4", {"turns": 1}, (640, 384)),
        ("odd.mkv", {"codec": "ffv1", "options": {}, "pixels": "yuv444p", "size": (641, 383)}, (642, 384)),
        ("wide.mts", {"options": INTERLACED, "container": "mpegts", "aspect": Fraction(3, 2)}, (960, 384)),
    ],
)
def test_every_frame_comes_out_upright_at_its_own_time(ccr, name, made, size):
    encode(Path(name), **{"indices": range(25), "size": (640, 384)} | made)
    records = [record | {"names": []} for record in ccr("frames", name).records]
    assert ccr("render", "--out", "out.mp4", given=records).status == 0
    times, pictures, duration = decoded("out.mp4")
    assert list(map(index_of, pictures)) == list(range(25)) and pictures[0].shape[1::-1] == size
    assert times == pytest.approx(made.get("times", np.arange(25) / 25), abs=1e-3)
    assert duration == pytest.approx(records[-1]["until"], abs=2e-3)


def test_it_is_what_quicktime_wants_and_plays_in_a_browser(ccr, tab):
    black()
    ccr("render", "--out", "out.mp4", given=filmed("AAAAA"))
    data = Path("out.mp4").read_bytes()
    assert data.index(b"moov") < data.index(b"mdat")
    with av.open("out.mp4") as container:
        codec = container.streams.video[0].codec_context
        assert (codec.codec_tag, codec.pix_fmt) == ("avc1", "yuv420p")
    Path("play.html").write_text('<video src="out.mp4" autoplay muted></video>')
    tab.goto(Path("play.html").absolute().as_uri())
    tab.wait_for_function("() => document.querySelector('video').ended")
    assert tab.evaluate("(({duration, videoWidth}) => [duration, videoWidth])(document.querySelector('video'))") == [
        1,
        160,
    ]


def test_a_box_glides_between_records_and_is_gone_where_nothing_was_looked_at(ccr):
    black()
    records = filmed("AA AA", tracked=True)
    records[1]["regions"][0]["box"] = [55, 20, 95, 70]
    ccr("render", "--out", "out.mp4", given=records)
    edges = [left_edge(pixels, colours_of(["Ash"])["Ash"]) for pixels in decoded("out.mp4")[1]]
    assert edges[:10] == pytest.approx([5, 15, 25, 35, 45, *[55] * 5], abs=2)
    assert edges[10:15] == [None] * 5 and edges[15] == pytest.approx(5, abs=2)


def test_an_animal_that_only_a_tracker_looked_at_is_drawn(ccr):
    black()
    ccr("render", "--out", "out.mp4", given=[record | {"looked": False} for record in filmed("AAAAA")])
    assert left_edge(decoded("out.mp4")[1][12], colours_of(["Ash"])["Ash"]) == pytest.approx(5, abs=2)


def test_corrections_and_moved_footage_reach_the_picture(ccr):
    Path("disk").mkdir()
    black("disk/a.mp4")
    Path("fixes.csv").write_text("video,start,end,action,predicted,individual\na.mp4,0,1,remove,Ash,")
    options = "--corrections", "fixes.csv", "--videos", "disk", "--out", "out.mp4"
    assert ccr("render", *options, given=filmed("AAAAA", "BBBBB")).status == 0
    assert decoded("out.mp4")[1][0][45].max(1).argmax() >= 54


def test_thirteen_individuals_have_thirteen_colours_which_a_newcomer_does_not_change():
    names = [f"animal {number}" for number in range(13)]
    assert len(set(colours_of(names).values())) == 13
    assert colours_of([*names, "new"]).items() > colours_of(names).items()


def test_each_source_gets_a_file_whatever_its_names_and_one_that_fails_stops_no_other(ccr):
    black()
    Image.new("RGB", (160, 96)).save("=b.png")
    names = {"A": "../a/b", "B": "Taï <b>"}
    first, *rest = filmed("AAAAA", "BBBBB", names=names)
    records = [first, *filmed("AAA", source="gone.mp4"), *photographed("AB", "=b.png", names=names), *rest]
    outcome = ccr("render", "--out", "out", given=records)
    assert outcome.status == 1 and "gone.mp4" in outcome.err
    still, video = sorted(Path("out").glob("[!.]*"))
    assert np.asarray(Image.open(still)).any() and len(decoded(video)[0]) == 25
    assert ccr("render", "--out", "one.mp4", given=records).is_refusal("folder")


def test_no_video_is_written_over_or_made_from_the_wrong_file(ccr):
    before = black().read_bytes()
    assert ccr("render", "--out", "a.mp4", given=filmed("AAA")).is_refusal("already exists")
    outcome = ccr("render", "--out", "out.mp4", given=[record | {"width": 320} for record in filmed("AAA")])
    assert outcome.status == 1 and [path.read_bytes() for path in Path().iterdir()] == [before]
