import random
from fractions import Fraction
from pathlib import Path

import av
import numpy as np
import pytest
from barcodes import COLOURS, H264, HEVC, INTERLACED, blocks_of, encode, index_of, joined, picture, trimmed
from PIL import Image

from ccrtools.media.decoder import Decoder, Decoding
from ccrtools.media.picture import Picture
from ccrtools.media.video import Sampling, Video
from ccrtools.stages.pixels import with_pixels
from ccrtools.stages.read import Reading, read_footage

SLOWING = [0.04 * n + 0.06 * max(n - 25, 0) for n in range(50)]
MJPEG = {"codec": "mjpeg", "options": {}, "pixels": "yuvj422p"}
MPEG2 = {"codec": "mpeg2video", "options": {"g": "12", "bf": "2"}, "container": "vob"}
LAYERED = HEVC | {"x265-params": "keyint=24:temporal-layers=4:log-level=none"}
KINDS = {
    "b_frames.mp4": {},
    "open_gop.mp4": {"options": H264 | {"x264-params": "open-gop=1"}},
    "ntsc.mov": {"rate": Fraction(30000, 1001)},
    "full_range.mp4": {"full_range": True},
    "tagged_709.mp4": {"matrix": "ITU709", "tagged": True},
    "tagged_601_hd.mp4": {"size": (1280, 720), "tagged": True},
    "untagged_hd.mp4": {"size": (1280, 720), "matrix": "ITU709"},
    "h264.mkv": {},
    "h264.avi": {},
    "hevc_10bit.mov": {"codec": "libx265", "options": HEVC, "pixels": "yuv420p10le"},
    "hevc.mp4": {"codec": "libx265", "options": HEVC},
    "hevc_layers.mp4": {"codec": "libx265", "options": LAYERED},
    "avchd.MTS": {"options": INTERLACED, "container": "mpegts", "aspect": Fraction(4, 3)},
    "trap.AVI": MJPEG | {"rate": 15},
    "mpeg4.avi": {"codec": "mpeg4", "options": {"bf": "2"}},
    "mpeg2.MPG": MPEG2,
    "wmv2.wmv": {"codec": "wmv2", "options": {}},
    "odd.webm": {"codec": "libvpx-vp9", "options": {"cpu-used": "8", "g": "12"}, "size": (161, 97)},
    "turned_90.mov": {"turns": 1},
    "turned_180.mov": {"turns": 2},
    "turned_270.mov": {"turns": 3},
    "mirrored.mov": {"mirrored": True},
    "variable_rate.mp4": {"times": SLOWING},
    "variable_rate.mkv": {"times": SLOWING},
    "one_frame.mp4": {"indices": range(1)},
    "joined_jump.MTS": lambda path: joined(path, 110),
    "joined_short_gap.MTS": lambda path: joined(path, 13),
    "joined_reset.MTS": lambda path: joined(path, 10),
    "joined_larger.MTS": lambda path: joined(path, 11, (320, 192)),
    "edit_list.mp4": lambda path: trimmed(path, 17),
}
FRAGILE = ["b_frames.mp4", "hevc.mp4", "trap.AVI"]


@pytest.fixture(scope="module", params=KINDS)
def clip(request, tmp_path_factory):
    """A path, its barcodes, their times, and how it was made."""
    path, kind = tmp_path_factory.mktemp("clip") / request.param, KINDS[request.param]
    how = {} if callable(kind) else kind
    kind(path) if callable(kind) else encode(path, **kind)
    codes = range(17, 50) if "edit_list" in path.name else how.get("indices", range(50))
    return str(path), codes, how.get("times", [float(n / how.get("rate", 25)) for n in range(len(codes))]), how


def read(path, **sampling):
    return [
        (f.record, index_of(f.whole.resized((64, 32))))
        for f in read_footage([str(path)], Reading(Sampling(**sampling)))
    ]


@pytest.mark.parametrize(("every", "start"), [(1, 0), (3, 0), (7, 0.7)])
def test_sampled_frames_match_their_barcodes_and_times(clip, every, start, capsys):
    path, codes, times, _ = clip
    found = read(path, every=every, start_seconds=start)
    wanted = [n for n in range(0, len(codes), every) if times[n] >= start]
    assert [(record["frame"], code) for record, code in found] == [(n, codes[n]) for n in wanted]
    assert [record["time"] for record, _ in found] == pytest.approx([times[n] for n in wanted], abs=0.002)
    assert [record["until"] for record, _ in found[:-1]] == [record["time"] for record, _ in found[1:]]
    assert [record["frame"] for record, _ in found if record.get("last")] == wanted[-1:]
    assert capsys.readouterr().err == "" or not wanted


@pytest.mark.parametrize("options", [HEVC, LAYERED])
def test_hevc_frames_that_nothing_needs_are_skipped_and_no_pixel_changes(options, monkeypatch):
    encode("a.mp4", codec="libx265", options=options)
    with av.open("a.mp4") as container:
        every_frame = [frame.to_ndarray() for frame in container.decode(video=0)]
    decoded, decode = [], Decoder.decode
    monkeypatch.setattr(Decoder, "decode", lambda *given: (decoded.extend(own := decode(*given)), own)[1])
    frames = list(read_footage(["a.mp4"], Reading()))
    assert len(frames) == 17 and len(decoded) < 42
    assert all((frame.whole.stored.to_ndarray() == every_frame[frame.record["frame"]]).all() for frame in frames)


def test_frames_have_their_true_shape_and_colours(clip):
    path, _, _, how = clip
    frame = next(read_footage([path], Reading()))
    width, height = how.get("size", (160, 96))
    assert (frame.record["width"], frame.record["height"]) == (round(width * how.get("aspect", 1)), height)
    assert frame.whole.full().shape == (frame.record["height"], frame.record["width"], 3)
    assert np.abs(blocks_of(frame.whole.full())[0, 1:4] - COLOURS).max() <= 8  # the wrong matrix is 15 or more off


def test_a_saved_frame_gives_a_network_the_same_input_as_its_video(video):
    decoded = next(read_footage([str(video)], Reading())).whole
    for box in (None, (101, 51, 300, 200)):
        difference = decoded.resized((128, 128), box).astype(int) - Picture.of(decoded.full()).resized((128, 128), box)
        assert abs(difference.mean()) < 0.25 and np.abs(difference).mean() < 0.6


def test_a_box_is_cut_from_the_right_place(clip):
    frame = next(read_footage([clip[0]], Reading()))
    width, height = frame.whole.size
    red = frame.whole.resized((8, 8), (width * 5 // 32, height // 16, width * 7 // 32, height * 3 // 16))
    assert np.abs(red.mean((0, 1)) - COLOURS[0]).max() <= 8


@pytest.mark.parametrize("order", ["reversed", "shuffled", "thinned", "repeated"])
def test_records_in_any_order_get_their_own_frames(clip, order):
    path, codes, _, _ = clip
    records = [record for record, _ in read(path, every=1)]
    records = {
        "reversed": records[::-3],
        "shuffled": random.Random(1).sample(records, min(20, len(records))),
        "thinned": records[::13],
        "repeated": [record for record in records[:20] for _ in range(2)],
    }[order]
    found = [index_of(frame.whole.resized((64, 32))) for frame in with_pixels(records, Reading())]
    assert found == [codes[record["frame"]] for record in records]


def test_fps_takes_the_first_frame_of_each_tick_whatever_the_rate():
    found = read(encode("a.mp4", times=SLOWING), fps=2)
    assert [code for _, code in found] == [0, 13, 25, 30, 35, 40, 45]


def test_end_stops_before_its_time_and_does_not_claim_the_whole_source(ccr):
    records = ccr("frames", encode("a.mp4"), "--start", "0:00.2", "--end", 0.6).records
    assert [(r["frame"], r["until"], "last" in r) for r in records] == [
        (6, 0.36, False),
        (9, 0.48, False),
        (12, 0.6, False),
    ]


@pytest.mark.parametrize("name", [*FRAGILE, "avchd.MTS", "mpeg4.avi", "h264.mkv", "wmv2.wmv"])
@pytest.mark.parametrize("share", [0.55, 0.7, 0.85])
def test_a_cut_off_file_gives_only_right_frames_and_says_so(ccr, name, share):
    path = encode(Path(name), **KINDS[name], muxing={"movflags": "+faststart"} if name.endswith("mp4") else None)
    path.write_bytes(path.read_bytes()[: int(path.stat().st_size * share) | 1])
    found, outcome = read(path, every=1), ccr("frames", path)
    assert 5 < len(found) < 50
    assert all(record["frame"] == code and "last" not in record for record, code in found)
    assert outcome.status == 1 and f"{name}: cut off" in outcome.err and len(outcome.err.splitlines()) == 1


@pytest.mark.parametrize("name", [*FRAGILE, "h264.avi"])
def test_frames_after_damage_keep_their_numbers(ccr, name):
    path = encode(Path(name), **KINDS[name])
    with av.open(path) as container:
        packet = list(container.demux(video=0))[13]
    data = bytearray(path.read_bytes())
    data[packet.pos : packet.pos + packet.size] = bytes(packet.size)
    path.write_bytes(data)
    found, outcome = read(path, every=1), ccr("frames", path, "--every", 1)
    assert all(record["frame"] == code for record, code in found)
    assert 20 < len(found) < 50 and found[-1][1] == 49
    assert outcome.status == 1 and f"{name}: damaged" in outcome.err


@pytest.mark.parametrize("name", [*FRAGILE, "mpeg4.avi", "h264.mkv", "avchd.MTS"])
@pytest.mark.parametrize("blank", [(0.4, 0.6), (0.6, 1)])
def test_a_stretch_of_zeros_is_reported_and_shifts_no_frame(ccr, name, blank):
    muxing = {"movflags": "+faststart"} if name.endswith("mp4") else None
    path = encode(Path(name), **KINDS[name], indices=range(250), muxing=muxing)
    data = bytearray(path.read_bytes())
    first, last = (int(len(data) * share) for share in blank)
    data[first:last] = bytes(last - first)
    path.write_bytes(data)
    found, rate = read(path, every=1), KINDS[name].get("rate", 25)
    assert 100 < len(found) < 240 and ("last" in found[-1][0]) == (blank[1] < 1)
    assert [(r["frame"], round(r["time"] * rate)) for r, _ in found] == [(code, code) for _, code in found]
    assert ccr("frames", path, "--every", 1).status == 1


def grainy(index, size):
    return picture(index, size) // 5 * 4 + np.random.default_rng(index).integers(50, size=(*size[::-1], 1), dtype="u1")


@pytest.mark.parametrize(
    ("name", "packet", "share"),
    [("a.mkv", 22, 0), ("a.mkv", 23, 0), ("a.mp4", 13, 0.5), ("a.mp4", 17, 0.5)],
    ids=["last B-frames lost", "last B-frame lost", "first P-frame garbled", "second P-frame garbled"],
)
def test_damage_to_a_frame_stored_out_of_order_changes_no_frame_that_is_given(ccr, name, packet, share):
    path = encode(Path(name), draw=grainy)
    with av.open(path) as whole, av.open(path) as again:
        truth, packet = [frame.to_ndarray() for frame in whole.decode(video=0)], list(again.demux(video=0))[packet]
    data, first = bytearray(path.read_bytes()), packet.pos + int(packet.size * share)
    data[first : first + 300] = b"\0\0\1" * 100 if share else bytes(300)
    path.write_bytes(data)
    frames = list(read_footage([name], Reading(Sampling(1))))
    assert all((frame.whole.stored.to_ndarray() == truth[frame.record["frame"]]).all() for frame in frames)
    assert frames[-1].record["frame"] == 49 and "damaged" in ccr("frames", name, "--every", 1).err


def test_a_frame_that_was_skipped_as_unwanted_can_still_be_had():
    video = Video(encode("a.mp4"), Decoding())
    assert [index_of(video.at(frame, lambda later: False)[1].full()) for frame in range(30)] == list(range(30))


def test_unreadable_files_do_not_stop_the_others(ccr):
    Path("empty.mp4").touch()
    Path("text.avi").write_text("not a video")
    Path("list.mp4").write_text(f"ffconcat version 1.0\nfile {encode('good.mp4')}\n")
    outcome = ccr("frames", "empty.mp4", "text.avi", "missing.mp4", "list.mp4", "good.mp4")
    assert outcome.status == 1 and {record["source"] for record in outcome.records} == {"good.mp4"}
    assert sorted(line.split(": ")[1] for line in outcome.err.splitlines()) == [
        "empty.mp4",
        "list.mp4",
        "missing.mp4",
        "text.avi",
    ]


def test_a_name_is_never_taken_for_a_protocol(ccr):
    assert len(ccr("frames", "--", encode("cam1:été.mp4"), encode("-a 12:30.mp4")).records) == 34


def test_interlaced_crops_show_no_combing(ccr):
    def combed(index, size):
        pixels = np.full((size[1], size[0], 3), 30, np.uint8)
        pixels[0::2, 40:80], pixels[1::2, 60:100] = 220, 220
        return pixels

    encode("a.MTS", options=INTERLACED | {"crf": "5"}, container="mpegts", draw=combed, indices=range(12))
    pixels = np.asarray(Image.open(ccr("frames", "a.MTS", "--out", "out").records[0]["image"])).astype(int)
    assert np.abs(np.diff(pixels, axis=0)).max() < 20 and np.ptp(pixels) > 150


def test_a_video_replaced_between_stages_is_noticed(ccr):
    records = ccr("frames", encode("a.mp4")).records[1:]
    encode("a.mp4", rate=30)
    outcome = ccr("frames", "--out", "out", given=records)
    assert (outcome.status, outcome.records) == (1, []) and "has changed" in outcome.err


def test_cuts_are_marked_at_each_new_shot_and_nowhere_else(ccr, video):
    assert [r["frame"] for r in ccr("frames", video).records if r.get("cut")] == list(range(12, 96, 12))


def test_a_pan_is_not_a_cut(ccr):
    scene = np.asarray(
        Image.fromarray(np.random.default_rng(0).integers(256, size=(8, 40, 3), dtype=np.uint8)).resize((480, 96))
    )
    encode("a.mp4", draw=lambda index, size: scene[:, index : index + 160])
    assert not any("cut" in record for record in ccr("frames", "a.mp4").records)


@pytest.mark.parametrize(
    ("name", "frames"),
    [
        ("00000.MTS", 36),
        ("02120086.AVI", 60),
        ("04250002.MP4", 61),
        ("09190048_Hyena.AVI", 15),
        ("PICT0021.ASF", 61),
        ("PICT0146.AVI", 61),
        ("chimp.mp4", 450),
    ],
)
def test_real_camera_files_give_the_frames_that_ffmpeg_counts(ccr, public_data, name, frames):
    outcome = ccr("frames", public_data / "clips" / name, "--every", 1)
    assert (outcome.status, [record["frame"] for record in outcome.records]) == (0, list(range(frames)))


BY_DECORD = {"b_frames.mp4", "ntsc.mov", "full_range.mp4", "tagged_709.mp4", "tagged_601_hd.mp4", "h264.mkv"}
BY_DECORD |= {"variable_rate.mp4", "variable_rate.mkv", "one_frame.mp4"}


def test_decord_reads_a_file_exactly_or_names_the_default_decoder(ccr, clip):
    pytest.importorskip("decord")
    path, codes, _, _ = clip
    outcome = ccr("frames", path, "--decoder", "decord")
    if Path(path).name not in BY_DECORD:
        assert (outcome.status, outcome.out) == (1, b"") and "--decoder pyav" in outcome.err
        return
    assert outcome.records == ccr("frames", path).records
    every = [record for record, _ in read(path, every=1)]
    for records in (every, every[::3], random.Random(1).sample(every, len(every))):
        found = [frame.whole.full() for frame in with_pixels(records, Reading(decoding=Decoding("decord")))]
        assert list(map(index_of, found)) == [codes[record["frame"]] for record in records]
        assert np.abs(blocks_of(found[0])[0, 1:4] - COLOURS).max() <= 8


@pytest.mark.parametrize("name", ["b_frames.mp4", "h264.mkv"])
@pytest.mark.parametrize("blank", [(0.4, 0.6), (0.6, 1), (0.5, 0.505)])
def test_decord_gives_no_wrong_frame_of_a_damaged_file(ccr, name, blank):
    pytest.importorskip("decord")
    path = encode(Path(name), indices=range(250), muxing={"movflags": "+faststart"} if "mp4" in name else None)
    data = bytearray(path.read_bytes())
    first, last = (int(len(data) * share) for share in blank)
    data[first:last] = bytes(last - first)
    path.write_bytes(data)
    frames = read_footage([name], Reading(Sampling(1), Decoding("decord")))
    assert all(index_of(frame.whole.full()) == frame.record["frame"] for frame in frames)
    assert ccr("frames", path, "--decoder", "decord").status == 1


@pytest.mark.parametrize("kind", [{}, {"codec": "rawvideo", "options": {}}])
def test_piped_video_is_read_like_a_file_and_an_unfinished_one_says_so(ccr, kind):
    data = encode(Path("a.nut"), **kind).read_bytes()
    whole = ccr("frames", "-", "--every", 1, "--out", "whole", given=data)
    assert [(r["source"], r["time"]) for r in whole.records] == [("-", n / 25) for n in range(50)]
    assert whole.status == 0 and whole.records[-1]["last"]
    cut = ccr("frames", "--every", 1, "--out", "cut", given=data[: len(data) * 2 // 3])
    assert cut.status == 1 and "cut off" in cut.err and len(cut.records) > 5 and "last" not in cut.records[-1]
    assert all(index_of(np.asarray(Image.open(r["image"]))) == r["frame"] for r in whole.records + cut.records)
    assert "cannot be read twice" in ccr("frames", "--out", "again", given=ccr("frames", given=data)).err
    assert ccr("frames", given=encode(Path("a.mkv")).read_bytes()).is_refusal("-f nut")
