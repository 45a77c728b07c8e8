"""A later decode: records get their pixels back, from their images where they have them, else from their source."""

import sys
import threading
from collections.abc import Callable, Iterable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, field
from functools import lru_cache
from itertools import groupby
from pathlib import Path

from ccrtools import console
from ccrtools.errors import InputError, SetupError
from ccrtools.media.picture import Picture
from ccrtools.media.piped import STANDARD_INPUT, is_video_piped
from ccrtools.media.sources import is_still
from ccrtools.media.stills import read_still
from ccrtools.media.video import Video
from ccrtools.records import STANDARD_INPUT_NAME, Record, Region, place_of
from ccrtools.stages.frame import Frame, batches, box_of
from ccrtools.stages.inputs import Footage, Records
from ccrtools.stages.read import Reading, read_footage
from ccrtools.threads import map_ahead

Needs = Callable[[Record], list[Region] | None]
"""The regions of a record whose pixels a stage will use; None for the whole frame."""

CHUNK_FRAMES = 16
OPEN_SOURCES = 4  # for records that switch between sources
TIME_TOLERANCE_SECONDS = 0.006  # jq may round; another frame is further off


def whole_frame(record: Record) -> None:
    return None


def no_pixels(record: Record) -> list[Region]:
    return []


def read_frames(inputs: Sequence[Footage | Records], reading: Reading, needs: Needs = whole_frame) -> Iterator[Frame]:
    """Frames from any inputs. Footage is sampled; records are taken as they come, in any order."""
    live = not sys.stdout.isatty()  # a bar would garble records on the same screen
    inputs = [Footage([STANDARD_INPUT]) if _is_piped_video(given) else given for given in inputs]
    if reading.insists and any(isinstance(given, Records) for given in inputs):
        raise SetupError("--every, --fps, --start and --end choose frames of footage. Give them to the first stage.")
    for given in inputs:
        if isinstance(given, Footage):
            yield from read_footage(given.sources, reading, live)
            continue
        with console.progress("reading", live=live and given.name != STANDARD_INPUT_NAME) as advance:
            for done, frame in enumerate(with_pixels(given.records, reading, needs), 1):
                yield frame
                advance(-1, done)


def _is_piped_video(given: Footage | Records) -> bool:
    return isinstance(given, Records) and given.name == STANDARD_INPUT_NAME and is_video_piped()


def with_pixels(records: Iterable[Record], reading: Reading, needs: Needs = whole_frame) -> Iterator[Frame]:
    """A record whose pixels cannot be had is reported and left out."""
    pool = ThreadPoolExecutor(reading.jobs)
    try:
        for frames in map_ahead(pool, _Chunk.frames, _chunks(records, reading, needs), reading.jobs - 1 or 1):
            yield from frames
    finally:
        pool.shutdown(wait=False)  # so that an interrupt does not wait for a long decode


@dataclass
class _Source:
    """One source's open video, shared by its chunks, which take turns."""

    path: str
    reading: Reading
    video: Video | None = None
    unreadable: bool = False
    reported: bool = False
    last_turn: threading.Event | None = None

    def picture(self, record: Record, is_wanted: Callable[[int], bool]) -> Picture:
        if is_still(self.path):
            return read_still(self.path)
        if self.path == STANDARD_INPUT:
            raise InputError("-: a piped video cannot be read twice. Use `ccrtools run -`, or save it as a file.")
        if self.video is None:
            if self.unreadable:
                raise InputError(f"{self.path}: cannot be read.")
            self.unreadable = True
            self.video = Video(self.path, self.reading.decoding)
        time, picture = self.video.at(record["frame"], is_wanted)
        if abs(time - record.get("time", time)) > TIME_TOLERANCE_SECONDS:
            raise _changed(record, f"is at {time:.3f} s, but its record says {record['time']} s")
        return picture


@dataclass
class _Chunk:
    source: _Source
    records: list[Record]
    needs: Needs
    after: threading.Event | None
    done: threading.Event = field(default_factory=threading.Event)

    def frames(self) -> list[Frame]:
        try:
            # Images of the source's own are read first, as they need no turn.
            frames = [self._attempt(self._from_images, Frame(record)) for record in self.records]
            undecoded = {frame.record["frame"] for frame in frames if frame and self._lacks_pixels(frame)}
            if self.after:
                self.after.wait()
            horizon = self.records[-1]["frame"]

            def decode(frame: Frame) -> Frame:
                if self._lacks_pixels(frame):
                    picture = self.source.picture(frame.record, lambda later: later in undecoded or later > horizon)
                    self._attach(frame, picture)
                return frame

            return [decoded for frame in frames if frame and (decoded := self._attempt(decode, frame))]
        finally:
            self.done.set()

    def _attempt(self, step: Callable[[Frame], Frame], frame: Frame) -> Frame | None:
        try:
            return step(frame)
        except InputError as error:
            if not self.source.reported:
                console.fail(error, [self.source.path])
            self.source.reported = True
            return None

    def _lacks_pixels(self, frame: Frame) -> bool:
        regions = self.needs(frame.record)
        return frame.picture is None and (regions is None or any(box_of(r) not in frame.crops for r in regions))

    def _from_images(self, frame: Frame) -> Frame:
        for region in self.needs(frame.record) or ():
            if "image" in region and Path(region["image"]).is_file():
                crop, (x1, y1, x2, y2) = read_still(region["image"]), box_of(region)
                if crop.size == (x2 - x1, y2 - y1):  # else the box was edited after its crop was saved
                    frame.crops[x1, y1, x2, y2] = crop
        if self._lacks_pixels(frame) and "image" in frame.record and Path(frame.record["image"]).is_file():
            self._attach(frame, read_still(frame.record["image"]))
        return frame

    def _attach(self, frame: Frame, picture: Picture) -> None:
        record, (width, height) = frame.record, picture.size
        if (record.setdefault("width", width), record.setdefault("height", height)) != (width, height):
            raise _changed(record, f"is {width} x {height}, but its record says {record['width']} x {record['height']}")
        frame.picture = picture
        self.source.reading.prepare(picture)


def _chunks(records: Iterable[Record], reading: Reading, needs: Needs) -> Iterator[_Chunk]:
    source_at = lru_cache(OPEN_SOURCES)(lambda path: _Source(path, reading))
    for path, same_source in groupby(records, lambda record: record["source"]):
        source = source_at(path)
        for chunk_records in batches(same_source, CHUNK_FRAMES, lambda record: record):
            chunk = _Chunk(source, chunk_records, needs, source.last_turn)
            source.last_turn = chunk.done
            yield chunk


def _changed(record: Record, difference: str) -> InputError:
    return InputError(f"{place_of(record)}: {difference}. The file has changed: run the earlier stages again.")
