import os
import struct
from datetime import UTC, datetime
from pathlib import Path

import av
import numpy as np
import pytest
from PIL import Image

from ccrtools.media.metadata import stamp_of, taken_at

WHEN = {"recorded": "2019-07-31T06:05:04"}
EXIF_TIME = "2019:07:31 06:05:04"


def photo(original=None, edited=None, serial=None, note=None):
    exif = Image.Exif()
    exif.update({0x0110: "Trail 2000"} | ({0x0132: edited} if edited else {}))
    tags = {0x9003: original, 0xA431: serial, 0x927C: note}
    exif.get_ifd(0x8769).update({tag: value for tag, value in tags.items() if value})
    Image.new("RGB", (8, 8)).save("a.jpg", exif=exif)
    return "a.jpg"


def video(name, codec="mpeg4", size=(32, 32), edit=bytes, **tags):
    """Two seconds, whose packets have each been through `edit`."""
    with av.open(
        name, "w", options={"movflags": "use_metadata_tags"} if name[-3:] in ("mp4", "mov") else {}
    ) as container:
        container.metadata.update(tags)
        stream = container.add_stream(codec, 25 if codec in ("dvvideo", "mpeg2video") else 1)
        stream.codec_context.width, stream.codec_context.height = size
        frame = av.VideoFrame.from_ndarray(np.zeros((*size[::-1], 3), np.uint8), "rgb24")
        for time in (0, 1, None):
            frame.pts = time
            for packet in stream.encode(None if time is None else frame):
                edited = av.Packet(edit(bytes(packet)))
                edited.pts, edited.dts, edited.time_base, edited.stream = (
                    packet.pts,
                    packet.dts,
                    packet.time_base,
                    stream,
                )
                edited.is_keyframe, edited.duration = packet.is_keyframe, 1
                container.mux(edited)
    return name


def test_a_photo_gives_its_time_and_serial_number():
    assert stamp_of(photo(EXIF_TIME, serial="B12345\0\0")) == WHEN | {"camera": "B12345"}
    assert taken_at("a.jpg") == datetime(2019, 7, 31, 6, 5, 4, tzinfo=UTC).timestamp()


@pytest.mark.parametrize("serial", [None, "0000000000", "1234567890", "none", "  "])
def test_a_model_or_a_filler_is_no_camera(serial):
    assert stamp_of(photo(EXIF_TIME, serial=serial)) == WHEN


def test_reconyx_keeps_the_serial_number_in_its_own_note():
    note = b"\x01\xf1\x03\x00".ljust(42, b"\0") + "H500DE01120343".encode("utf-16-le").ljust(60, b"\0")
    assert stamp_of(photo(EXIF_TIME, note=note))["camera"] == "H500DE01120343"


@pytest.mark.parametrize("original", [None, "0000:00:00 00:00:00", "1980:01:01 00:10:00", "2000:01:01 00:00:09"])
def test_the_time_of_an_edit_or_of_an_unset_clock_is_no_date(original):
    assert stamp_of(photo(original, edited=EXIF_TIME)) == {}


def test_file_times_are_never_used_and_no_file_raises():
    Path("cut.jpg").write_bytes(Path(photo(EXIF_TIME)).read_bytes()[:40])
    Path("text.mp4").write_text("2019:07:31 06:05:04")
    os.utime(video("plain.mp4"), (1564553104, 1564553104))
    assert [stamp_of(name) for name in ("cut.jpg", "text.mp4", "plain.mp4", "missing.avi", ".", "a\0.jpg")] == [{}] * 6


def test_a_containers_time_is_taken_as_written_but_marked_as_doubtful():
    assert stamp_of(video("a.mp4", creation_time="2019-07-31T06:05:04Z")) == WHEN | {"maybe_utc": True}
    assert stamp_of(video("b.mp4", creation_time="1970-01-01T00:00:12Z")) == {}


def test_apples_local_time_outranks_the_containers():
    tags = {"com.apple.quicktime.creationdate": "2019-07-31T06:05:04+0300", "creation_time": "2019-07-31T03:05:04Z"}
    assert stamp_of(video("a.mov", **tags)) == WHEN


def test_android_stamps_the_end_of_a_video():
    tags = {"com.android.version": "12", "creation_time": "2019-07-31T06:05:06Z"}
    assert stamp_of(video("a.mp4", **tags))["recorded"] == WHEN["recorded"]


def test_the_time_of_an_export_is_no_date():
    assert stamp_of(video("a.mp4", creation_time="2019-07-31T06:05:04Z", software="HandBrake 1.6")) == {}


@pytest.mark.parametrize(
    ("name", "content"),
    [
        (b"meta", b'\0\0\0\0<NonRealTimeMeta><CreationDate value="2019-07-31T06:05:04+03:00"/>'),
        (b"uuid", bytes(16) + b"Exif\0\0II*\0" + EXIF_TIME.encode() + b"\0"),
    ],
)
def test_a_makers_own_time_outranks_the_containers_unless_they_are_days_apart(name, content):
    with Path(video("a.mp4", creation_time="2019-07-31T03:05:04Z")).open("ab") as file:
        file.write(box := struct.pack(">I4s", 8 + len(content), name) + content)
    assert stamp_of("a.mp4") == WHEN
    with Path(video("disputed.mp4", creation_time="2021-01-09T03:05:04Z")).open("ab") as file:
        file.write(box)
    assert stamp_of("disputed.mp4") == {}


@pytest.mark.parametrize(
    ("name", "content"),
    [
        (b"IDIT", b"WED JUL 31 06:05:04 2019\n\0"),
        (b"IDIT", b"2019/07/31 06:05:04\0"),
        (b"ICRD", b"2019-07-31 06:05:04\0"),
        (b"strd", b"AVIF\0\0\0\0" + EXIF_TIME.encode() + b"\0"),
    ],
)
def test_an_avi_gives_the_time_in_its_header(name, content):
    data = Path(video("a.avi")).read_bytes()
    chunk = name + struct.pack("<I", len(content)) + content
    if name == b"ICRD":
        chunk = b"LIST" + struct.pack("<I", len(chunk) + 4) + b"INFO" + chunk
    start = data.rindex(b"JUNK", 0, data.index(b"movi"))  # padding, of which the chunk takes the first part
    chunk += b"JUNK" + struct.pack("<I", struct.unpack_from("<I", data, start + 4)[0] - len(chunk))
    Path("a.avi").write_bytes(data[:start] + chunk + data[start + len(chunk) :])
    assert stamp_of("a.avi") == WHEN


def test_avchd_keeps_the_time_in_its_stream_even_when_two_zeros_are_escaped():
    note = bytes.fromhex("17ee8c60f84d11d98cd60800200c9a66") + b"MDPM" + bytes.fromhex("02 1806201907 1931000003 02")
    name = video("a.mts", "libx264", edit=lambda packet: b"\0\0\0\1\6\5\x1f" + note + b"\x80" + packet)
    assert stamp_of(name) == {"recorded": "2019-07-31T00:00:02"}


def test_a_real_camcorder_file_has_the_time_that_exiftool_gives(public_data):
    assert stamp_of(public_data / "clips/00000.MTS") == {"recorded": "2021-01-17T17:33:17"}
    assert stamp_of(public_data / "clips/02120086.AVI") == {}


def test_dv_keeps_the_time_in_each_frame_whatever_its_container():
    assert stamp_of(video("a.dv", "dvvideo", (720, 576), creation_time="2019-07-31T06:05:04Z")) == WHEN
    frame = Path("a.dv").read_bytes()[:144000]
    captured = video("a.mov", "dvvideo", (720, 576), lambda _: frame, creation_time="2024-01-05T00:00:00Z")
    assert stamp_of(captured) == WHEN
    assert stamp_of(video("b.dv", "dvvideo", (720, 576))) == {}


def test_a_mod_file_has_its_time_in_the_file_beside_it():
    Path(video("a.mpg", "mpeg2video")).rename("MOV001.MOD")
    assert stamp_of("MOV001.MOD") == {}
    Path("MOV001.MOI").write_bytes(b"V6" + bytes.fromhex("00000100 07e3 07 1f 06 05 0fa0").ljust(254, b"\0"))
    assert stamp_of("MOV001.MOD") == WHEN
