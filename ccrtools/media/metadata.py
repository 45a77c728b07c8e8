"""When a file was recorded, and by which camera, as the file itself says. File times are never used.

A time is what the camera's clock showed, with no time zone.
"""

import re
import struct
from collections.abc import Mapping
from contextlib import closing, suppress
from datetime import UTC, date, datetime, timedelta
from itertools import islice
from pathlib import Path
from typing import Any

from PIL import Image
from PIL.ExifTags import IFD, Base

from ccrtools.errors import InputError
from ccrtools.media.images import open_image
from ccrtools.media.sources import is_still

Stamp = dict[str, Any]
"""Any of `recorded` (ISO 8601), `camera`, and `maybe_utc` where the format leaves the time zone open."""

FIRST_YEAR, RESET_DAY = 1990, date(2000, 1, 1)
SEARCHED_BYTES, SEARCHED_PACKETS, SEARCHED_BOXES = 1 << 18, 30, 30
DAMAGED = (OSError, LookupError, TypeError, ValueError, SyntaxError, struct.error, Image.DecompressionBombError)
EDITORS = re.compile(r"handbrake|adobe|mainconcept|resolve|google|libebml|mkvmerge|imovie|final cut|vlc", re.IGNORECASE)
EXIF_TIME = re.compile(rb"(\d{4}):(\d\d):(\d\d) (\d\d):(\d\d):(\d\d)\0")
SONY_TIME = re.compile(rb'<CreationDate value="([-\d]{10}T[:\d]{8})')
AVCHD_PACKS = bytes.fromhex("17ee8c60f84d11d98cd60800200c9a66") + b"MDPM"
RECONYX_SERIALS = {
    b"\x01\xf1": (0x2A, 30, "utf-16-le"),
    b"RECONYXH2\0": (0x7E, 30, "utf-16-le"),
    b"RECONYXUF\0": (0x4B, 15, "ascii"),
}
"""By how the maker note begins: where its serial number is, its length and its encoding."""


def stamp_of(path: str | Path) -> Stamp:
    """Empty if the file says nothing, or cannot be read."""
    with suppress(InputError, *DAMAGED):
        if Path(path).is_file():
            return _still_stamp(path) if is_still(path) else _video_stamp(Path(path))
    return {}


def taken_at(path: str | Path) -> float | None:
    """Seconds on the camera's own clock, from EXIF, even if that clock was never set."""
    with suppress(*DAMAGED), open_image(path) as image:
        if taken := _exif_time(image.getexif()):
            return taken.replace(tzinfo=UTC).timestamp()
    return None


def _dated(moment: datetime | None, **more: Any) -> Stamp:
    """A clock that was never set shows 1904, 1970, 1980 or the first day of 2000, or overflows into the future."""
    if moment is None or moment.date() == RESET_DAY or not FIRST_YEAR <= moment.year <= date.today().year + 1:
        return {}
    return {"recorded": moment.replace(tzinfo=None).isoformat(timespec="seconds"), **more}


def _still_stamp(path: str | Path) -> Stamp:
    with open_image(path) as image:
        return _exif_stamp(image.getexif())


def _exif_stamp(exif: Image.Exif) -> Stamp:
    serial = _serial_number(exif.get_ifd(IFD.Exif))
    return _dated(_exif_time(exif)) | ({"camera": serial} if serial else {})


def _exif_time(exif: Image.Exif) -> datetime | None:
    """The plain DateTime tag is left alone: it is when the picture was last edited."""
    with suppress(*DAMAGED):
        return datetime.strptime(exif.get_ifd(IFD.Exif)[Base.DateTimeOriginal][:19], "%Y:%m:%d %H:%M:%S")
    return None


def _serial_number(tags: Mapping[int, Any]) -> str | None:
    """A survey's cameras are all of one model, so only a serial number tells them apart."""
    serial, note = tags.get(Base.BodySerialNumber), tags.get(Base.MakerNote)
    for opening, (start, length, encoding) in RECONYX_SERIALS.items():
        if not serial and isinstance(note, bytes) and note.startswith(opening):
            serial = note[start : start + length].decode(encoding, "replace")
    serial = serial.split("\0")[0].strip() if isinstance(serial, str) else ""
    is_filler = len(set(serial)) < 2 or serial in "01234567890" or not re.search("[1-9]", serial)
    return serial if serial.isascii() and serial.isprintable() and not is_filler else None


def _video_stamp(path: Path) -> Stamp:
    """What the camera wrote on its own clock comes first; the container's `creation_time` is the last resort."""
    from ccrtools.media.decoder import Decoder, Decoding

    with closing(Decoder(str(path), Decoding())) as decoder:
        tags = {key.lower(): text for key, text in (decoder.stream.metadata | decoder.container.metadata).items()}
        if reader := {"h264": _avchd_time, "dvvideo": _dv_time}.get(decoder.codec.name):
            for packet in islice(decoder.packets(), SEARCHED_PACKETS):
                if stamp := _dated(reader(bytes(packet))):
                    return stamp
        kind, seconds = decoder.format, decoder.stated_seconds or 0
    if stamp := _dated(_tag_time(tags.get("com.apple.quicktime.creationdate")) or _sidecar_time(path)):
        return stamp
    created = _tag_time(tags.get("creation_time"))
    if EDITORS.search(" ".join(tags.get(key, "") for key in ("encoder", "software", "handler_name"))):
        created = None  # it is the time of the export
    if kind == "avi":
        return _dated(created or _tag_time(tags.get("date"))) or _dated(_maker_time(_avi_header(path)))
    if kind == "mov" and (own := _maker_time(_mp4_headers(path))):
        is_disputed = created and _dated(created) and abs(created - own) > timedelta(days=1)
        return {} if is_disputed else _dated(own)
    if created and "com.android.version" in tags:  # which stamps a video when it ends
        created -= timedelta(seconds=seconds)
    return _dated(created, maybe_utc=True)


def _tag_time(text: str | None) -> datetime | None:
    clock = re.match(r"(\d{4})[-:/](\d\d)[-:/](\d\d)[ T]+(\d\d):(\d\d):(\d\d)", text or "")
    return _moment(*clock.groups()) if clock else None


def _moment(*fields: str | bytes | int) -> datetime | None:
    with suppress(ValueError):
        return datetime(*map(int, fields))  # type: ignore[arg-type]
    return None


def _sidecar_time(path: Path) -> datetime | None:
    """Camcorders that write MOD or TOD files keep the time in a small MOI file beside each."""
    if path.suffix.lower() in (".mod", ".tod"):
        with suppress(*DAMAGED), path.with_suffix(".MOI" if path.suffix.isupper() else ".moi").open("rb") as file:
            version, *fields, milliseconds = struct.unpack(">2s4xH4BH", file.read(14))
            return _moment(*fields, milliseconds // 1000) if version == b"V6" else None
    return None


def _maker_time(headers: bytes) -> datetime | None:
    """Makers put EXIF, or Sony its XML, in private parts of an AVI's header or of an MP4's boxes."""
    if sony := SONY_TIME.search(headers):
        return _tag_time(sony[1].decode())
    times = {clock.groups() for clock in EXIF_TIME.finditer(headers)}
    return _moment(*times.pop()) if len(times) == 1 else None


def _avi_header(path: Path) -> bytes:
    with path.open("rb") as file:
        return file.read(SEARCHED_BYTES).partition(b"movi")[0]


def _mp4_headers(path: Path) -> bytes:
    """Both ends of each top-level box that describes the video."""
    pieces, start = [], 0
    with path.open("rb") as file:
        for _ in range(SEARCHED_BOXES):
            file.seek(start)
            size, name, long_size = struct.unpack(">I4sQ", file.read(16).ljust(16, b"\0"))
            if (size := long_size if size == 1 else size) < 8:
                break
            if name in (b"moov", b"meta", b"uuid"):
                for offset in {0, max(size - SEARCHED_BYTES, 0)}:
                    file.seek(start + offset)
                    pieces.append(file.read(min(size, SEARCHED_BYTES)))
            start += size
    return b"".join(pieces)


def _packs(data: bytes) -> dict[int, bytes]:
    """DV and AVCHD keep their notes in packs: a tag and four bytes, with numbers in binary-coded decimal."""
    return {data[start]: data[start + 1 : start + 5] for start in range(0, len(data) - 4, 5)}


def _avchd_time(packet: bytes) -> datetime | None:
    if (start := packet.find(AVCHD_PACKS)) < 0:
        return None
    data = packet[start + len(AVCHD_PACKS) :][:2048].replace(b"\0\0\3", b"\0\0")  # H.264's escape for two zeros
    packs = _packs(data[1 : 1 + 5 * sum(data[:1])])
    digits = (packs.get(0x18, b"")[1:] + packs.get(0x19, b"")).hex()
    return _moment(digits[:4], *re.findall("..", digits[4:])) if len(digits) == 14 else None


def _dv_time(frame: bytes) -> datetime | None:
    """From the three blocks of 80 bytes that follow a frame's header and subcode."""
    packs = _packs(b"".join(frame[block * 80 + 3 : block * 80 + 78] for block in (3, 4, 5)))
    if 0x62 not in packs or 0x63 not in packs:
        return None
    (_, day, month, year), (_, second, minute, hour) = packs[0x62], packs[0x63]
    fields = (year, month & 0x1F, day & 0x3F, hour & 0x3F, minute & 0x7F, second & 0x7F)
    digits = [f"{field:02x}" for field in fields]
    return _moment(("19" if year >= 0x70 else "20") + digits[0], *digits[1:])
