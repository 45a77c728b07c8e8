"""The folder that `review --audit` makes. It is given no predictions, so none can be found in it."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import closing, suppress
from itertools import groupby
from pathlib import Path

from ccrtools import console
from ccrtools.analysis.audit import Stretch
from ccrtools.errors import InputError, SetupError
from ccrtools.files import digest
from ccrtools.labels.answers import COLUMNS
from ccrtools.media.decoder import Decoding
from ccrtools.media.encoder import Timed, write_video
from ccrtools.media.sources import is_still
from ccrtools.media.stills import read_still
from ccrtools.media.video import Sampling, Video
from ccrtools.outputs.page import Page, file_entry, fitted, written_page
from ccrtools.outputs.references import References

CLIP_SIDE, STILL_SIDE = 1920, 2560
LONGEST_FRAME_SECONDS = 60


def write_audit(
    out: Path,
    stretches: Sequence[Stretch],
    out_of: int,
    places: Mapping[str, Path],
    references: References,
    names: Iterable[str],
) -> None:
    """`names` are all that the model knows, whether or not it gave them to anyone."""
    if lacking := dict.fromkeys(stretch.source for stretch in stretches if stretch.source not in places):
        raise SetupError(f"{console.some(lacking, 3)}: drawn for the audit, but not found. Find it with --videos.")
    with written_page(out, "audit") as page, console.progress("making clips") as advance:
        made: dict[Stretch, str] = {}
        for source, own in groupby(sorted(stretches), lambda stretch: stretch.source):
            try:
                for stretch, name in _media(page, str(places[source]), own):
                    made[stretch] = name
                    advance(len(made) / len(stretches), len(made))
            except InputError as error:
                console.fail(error)
        entries = [
            file_entry(s.source, places) | {"start": s.start, "end": s.end, "still": is_still(s.source)}
            for s in stretches
        ]
        page.data = {
            "id": digest(repr(entries), 16),
            "columns": COLUMNS,
            "outOf": out_of,
            "individuals": [references.entry(name, page) for name in references.everyone(names)],
            "stretches": [entry | {"media": made.get(s)} for entry, s in zip(entries, stretches, strict=True)],
        }


def _media(page: Page, path: str, stretches: Iterable[Stretch]) -> Iterator[tuple[Stretch, str]]:
    if is_still(path):
        yield from ((stretch, page.picture(read_still(path), STILL_SIDE)) for stretch in stretches)
        return
    with closing(Video(path, Decoding())) as video:
        for stretch in stretches:
            name = page.new_file(".mp4")
            # In a time-lapse, the one frame that shows a stretch may have begun before it.
            if any(write_video(page.folder / name, _clip(video, stretch, lead)) for lead in (0, LONGEST_FRAME_SECONDS)):
                yield stretch, name
            else:
                console.fail(f"{path}: no frame from {stretch.start:g} s can be read. Is this the file that was run?")


def _clip(video: Video, stretch: Stretch, lead_seconds: float) -> Iterator[Timed]:
    with suppress(InputError):  # damage elsewhere in the file was reported when it was run
        for sample in video.samples(Sampling(1, None, stretch.start - lead_seconds, stretch.end)):
            if sample.until > stretch.start:
                pixels = sample.picture.resized(fitted(sample.picture.size, CLIP_SIDE))
                yield max(sample.time, stretch.start), min(sample.until, stretch.end), pixels
