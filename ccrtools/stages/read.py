"""The first decode: footage becomes frames."""

from collections.abc import Iterator, Sequence
from contextlib import closing
from dataclasses import dataclass, field
from itertools import accumulate
from pathlib import Path

from ccrtools import console
from ccrtools.errors import InputError, cause_of
from ccrtools.files import size_in_bytes
from ccrtools.media.cuts import THUMBNAIL, CutFinder
from ccrtools.media.decoder import Decoding
from ccrtools.media.picture import Picture, Size
from ccrtools.media.piped import STANDARD_INPUT
from ccrtools.media.sources import is_still
from ccrtools.media.stills import read_still
from ccrtools.media.video import Sample, Sampling, Video
from ccrtools.records import TIME_DECIMALS, Record
from ccrtools.stages.frame import Frame, frame_batches
from ccrtools.threads import chain_ahead, cores, map_ahead, scalers

CHUNK_FRAMES, CHUNKS_AHEAD = 4, 2
MOST_JOBS = 8


@dataclass(frozen=True)
class Reading:
    sampling: Sampling = Sampling()
    decoding: Decoding = Decoding()
    jobs: int = field(default_factory=lambda: min(cores(), MOST_JOBS))
    prepared_size: Size | None = None
    """Each picture is scaled to this as soon as it is decoded, on a thread that nothing waits for."""
    insists: bool = False
    """Whether the user chose the sampling, which then must not be ignored."""
    fixes_rate: bool = False
    """Whether that choice was of --every or --fps."""

    def prepare(self, picture: Picture) -> None:
        if self.prepared_size:
            picture.resized(self.prepared_size)


def read_footage(sources: Sequence[str], reading: Reading, live: bool = True) -> Iterator[Frame]:
    """The sampled frames of each source in turn, decoded ahead. A source that fails is reported; the rest go on."""
    lengths: dict[str, float] = {}
    chunks = (frame_batches(_reporting(source, reading, lengths), CHUNK_FRAMES) for source in sources)
    sizes = {source: (size_in_bytes(source) or 0) + 1 for source in sources}
    before, total = dict(zip(sizes, accumulate(sizes.values(), initial=0), strict=False)), sum(sizes.values())
    done = 0
    with console.progress("reading", live=live) as advance:
        for chunk in chain_ahead(chunks, reading.jobs, CHUNKS_AHEAD):
            yield from chunk
            done += len(chunk)
            source, until = chunk[-1].record["source"], chunk[-1].record["until"]
            share = min(until / lengths[source], 1) if source in lengths else 1
            advance(-1 if source == STANDARD_INPUT else (before[source] + share * sizes[source]) / total, done)


def _reporting(source: str, reading: Reading, lengths: dict[str, float]) -> Iterator[Frame]:
    try:
        if any("\ud800" <= character <= "\udfff" for character in source):
            raise InputError(f"{source}: the name is not UTF-8, so no record can hold it. Rename the file.")
        if Path(source).exists() and not Path(source).is_file():  # a named pipe would never open
            raise InputError(f"{source}: not an ordinary file. Leave it out.")
        yield from _still_frames(source, reading) if is_still(source) else _video_frames(source, reading, lengths)
    except InputError as error:
        console.fail(error, [source])
    except OSError as error:
        console.fail(f"{source}: cannot be read ({cause_of(error)}). Run again once it is in place.", [source])


def _still_frames(source: str, reading: Reading) -> Iterator[Frame]:
    reading.prepare(picture := read_still(source))
    yield Frame(_record(source, 0, 0, 0, picture) | {"last": True}, picture)


def _video_frames(source: str, reading: Reading, lengths: dict[str, float]) -> Iterator[Frame]:
    def samples() -> Iterator[Sample]:
        with closing(Video(source, reading.decoding)) as video:
            if video.stated_seconds:
                lengths[source] = min(video.stated_seconds, reading.sampling.end_seconds)
            yield from video.samples(reading.sampling)

    def scaled(sample: Sample) -> Sample:
        sample.picture.resized(THUMBNAIL)
        reading.prepare(sample.picture)
        return sample

    cuts, previous_until = CutFinder(), None
    for sample in map_ahead(scalers(), scaled, samples(), min(cores(), MOST_JOBS)):
        record = _record(source, sample.frame, sample.time, sample.until, sample.picture)
        if cuts.is_cut(sample.picture) or previous_until not in (None, sample.time):
            record["cut"] = True
        if sample.is_last:
            record["last"] = True
        previous_until = sample.until
        yield Frame(record, sample.picture)
    if previous_until is None:
        console.warn(f"{source}: no sampled frame lies between --start and --end.")


def _record(source: str, frame: int, time: float, until: float, picture: Picture) -> Record:
    time, until = round(float(time), TIME_DECIMALS), round(float(until), TIME_DECIMALS)
    width, height = picture.size
    return {"source": source, "frame": frame, "time": time, "until": until, "width": width, "height": height}


def first_size(source: str) -> tuple[int, int] | None:
    """The width and height of a source's first frame; None, without a word, if it cannot be read."""
    try:
        if is_still(source):
            return read_still(source).size
        with closing(Video(source, Decoding())) as video:
            return video.at(0, lambda later: False)[1].size
    except InputError:
        return None
