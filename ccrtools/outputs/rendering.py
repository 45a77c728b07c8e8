"""Footage with its results drawn on it. Every frame is kept; between two records, each box glides to its next place."""

from bisect import bisect_right
from collections import deque
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import closing
from datetime import timedelta
from functools import partial
from itertools import count
from pathlib import Path
from typing import NamedTuple

from ccrtools import console
from ccrtools.analysis.correcting import box_at
from ccrtools.analysis.spool import Spool
from ccrtools.analysis.timeline import animal_regions, animals_in, group_regions
from ccrtools.errors import InputError, SetupError
from ccrtools.files import check_unused, source_stem
from ccrtools.labels.tags import SLACK_SECONDS
from ccrtools.media.decoder import Decoding
from ccrtools.media.encoder import Timed, write_video
from ccrtools.media.picture import Picture, Pixels
from ccrtools.media.sources import NOT_FOOTAGE, is_still
from ccrtools.media.stills import as_jpeg, read_still
from ccrtools.media.video import Sample, Sampling, Video
from ccrtools.outputs.drawing import NO_NAME, Colour, Sheet, colours_of
from ccrtools.outputs.tables import write_output
from ccrtools.records import NO_RESULTS, Record, follows, place_of, was_looked_at
from ccrtools.stages.pixels import TIME_TOLERANCE_SECONDS

VIDEO_ENDINGS = (".mp4", ".m4v", ".mov")
TRAIL_SECONDS = 2.0
DARK: Colour = (30, 30, 30)


class Mark(NamedTuple):
    box: Sequence[float]
    name: str | None
    track: int | None
    kind: str

    @property
    def label(self) -> str:
        words = [self.name or ("" if self.kind == "group" else "?"), "" if self.track is None else f"#{self.track}"]
        return " ".join(filter(None, words))

    def is_same_animal(self, other: "Mark") -> bool:
        if self.track is not None:
            return self.track == other.track
        return self.kind == other.kind and self.name == other.name and (bool(self.name) or self.kind == "group")


def is_one_video(out: Path) -> bool:
    return out.suffix.lower() in VIDEO_ENDINGS and not out.is_dir()


def check_out(out: Path) -> None:
    """Footage is never written over, whether or not it is among the sources."""
    if not is_one_video(out):
        check_unused(out)
    elif out.exists():
        raise SetupError(f"{out} already exists. Remove it, or choose another name.")


def render_all(spool: Spool, places: Mapping[str, Path], out: Path) -> None:
    """`places` says where each source is. `out` is one video, or a folder with a file for each source."""
    if not spool.sources:
        raise SetupError(NO_RESULTS)
    if is_one_video(out) and (len(spool.sources) > 1 or any(map(is_still, spool.sources))):
        raise SetupError(
            f"{out} holds one video, but the results are of {console.some(spool.sources, 3)}. Give --out a folder."
        )
    colours, frames = colours_of(spool.names), count(1)
    with console.progress("rendering") as advance:

        def tick(number: int, share: float) -> None:
            advance((number + share) / len(spool.sources), next(frames))

        for number, source in enumerate(spool.sources):
            path, stem = str(places.get(source, source)), source_stem(source)
            try:
                painter = _Painter(spool.of(source), colours)
                if is_still(source):
                    write_output([as_jpeg(painter.paint(0, 0, read_still(path)))], out / f"{stem}.jpg")
                    tick(number, 1)
                elif not write_video(
                    out if is_one_video(out) else out / f"{stem}.mp4", _painted(path, painter, partial(tick, number))
                ):
                    console.fail(f"{path}: has no frame that the records cover. Is this the file that was run?")
            except InputError as error:
                console.fail(error)
            if out.is_dir():
                (out / NOT_FOOTAGE).touch()


def _painted(path: str, painter: "_Painter", tick: Callable[[float], None]) -> Iterator[Timed]:
    """From the first record to the end of the last."""
    start, end = painter.records[0]["time"], painter.records[-1]["until"]
    with closing(Video(path, Decoding())) as video:
        for sample in _readable(video.samples(Sampling(1, None, start, end))):
            yield sample.time, sample.until, painter.paint(sample.frame, sample.time, sample.picture)
            tick((sample.time - start + SLACK_SECONDS) / (end - start + SLACK_SECONDS))


def _readable(samples: Iterator[Sample]) -> Iterator[Sample]:
    """What can be read of a damaged file is kept."""
    try:
        yield from samples
    except InputError as error:
        console.fail(error)


class _Painter:
    """Takes one source's frames in order."""

    def __init__(self, records: list[Record], colours: Mapping[str, Colour]) -> None:
        self.records, self._colours = records, colours
        self._frames = [record["frame"] for record in records]
        if len(set(self._frames)) < len(records):
            raise InputError(f"{records[0]['source']}: some frames come twice. Give one result for each frame.")
        self._trails: deque[tuple[float, int, tuple[float, float]]] = deque()

    def paint(self, frame: int, time: float, picture: Picture) -> Pixels:
        at = max(bisect_right(self._frames, frame) - 1, 0)
        record, sheet = self.records[at], Sheet(picture.full())
        if frame == record["frame"]:
            _check(record, time, picture)
        clock = [] if is_still(record["source"]) else [(str(timedelta(seconds=int(time))).removeprefix("0:"), DARK)]
        if not was_looked_at(record) or (frame > record["frame"] and time + SLACK_SECONDS >= record["until"]):
            sheet.caption([*clock, ("not looked at", DARK)])
            return sheet.pixels
        marks = _marks_of(record)
        if at + 1 < len(self.records) and follows(record, following := self.records[at + 1]):
            marks = [_moved(mark, record, following, frame) for mark in marks]
        self._draw_trails(sheet, marks, time)
        for mark in sorted(marks, key=lambda mark: bool(mark.name)):
            sheet.box(mark.box, self._colour(mark.name), mark.label)
        names = record.get("names", [])
        unnamed = [(f"{more} unknown", NO_NAME) for more in [animals_in(record) - len(names)] if more > 0]
        sheet.caption([*clock, *((name, self._colour(name)) for name in names), *unnamed])
        return sheet.pixels

    def _colour(self, name: str | None) -> Colour:
        return self._colours.get(name or "", NO_NAME)

    def _draw_trails(self, sheet: Sheet, marks: list[Mark], time: float) -> None:
        while self._trails and self._trails[0][0] < time - TRAIL_SECONDS:
            self._trails.popleft()
        for mark in marks:
            if mark.track is not None:
                left, _, right, bottom = mark.box
                self._trails.append((time, mark.track, ((left + right) / 2, bottom)))
                sheet.trail([point for _, track, point in self._trails if track == mark.track], self._colour(mark.name))


def _marks_of(record: Record) -> list[Mark]:
    """The regions, and the locations of those who are named in a group."""
    regions = [*group_regions(record), *animal_regions(record)]
    marks = [Mark(region["box"], region.get("name"), region.get("track"), region.get("kind", "")) for region in regions]
    boxed = {mark.name for mark in marks}
    located = record.get("locations", {}).items()
    return marks + [Mark(place["box"], name, None, "location") for name, place in located if name not in boxed]


def _moved(mark: Mark, record: Record, following: Record, frame: int) -> Mark:
    if later := next(filter(mark.is_same_animal, _marks_of(following)), None):
        return mark._replace(box=box_at([(record["frame"], mark.box), (following["frame"], later.box)], frame))
    return mark


def _check(record: Record, time: float, picture: Picture) -> None:
    size = record.get("width", picture.size[0]), record.get("height", picture.size[1])
    if size != picture.size or abs(time - record["time"]) > TIME_TOLERANCE_SECONDS:
        raise InputError(f"{place_of(record)}: its time or size is not the record's. Is this the file that was run?")
