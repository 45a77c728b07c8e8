"""Bouts as SubRip or WebVTT subtitles, so that any player shows who is on screen."""

import html
import os
import re
from collections import Counter
from collections.abc import Iterable, Iterator
from pathlib import Path

from ccrtools.analysis.bouts import SourceBouts
from ccrtools.errors import SetupError
from ccrtools.files import check_unused, full_path, source_stem
from ccrtools.labels.spans import pieces_of
from ccrtools.labels.tags import NOT_NAMES, OPEN_END_SECONDS, PARTIAL, Interval
from ccrtools.outputs.tables import write_output

NOT_COVERED = "(no results)"
WORD_JOINER = "\u2060"


def write_subtitles(videos: list[SourceBouts], ending: str, out: Path | None) -> None:
    """`ending` is .srt or .vtt. `out` is a file with that ending, or else a folder for a file each."""
    if out is None or out.suffix.lower() == ending:
        if len(videos) > 1:
            raise SetupError(f"{videos[1].source} is a second video, and subtitles are for one. Give --out a folder.")
        write_output(_cues(videos[0], ending), out)
        return
    check_unused(out)
    for video, name in zip(videos, _file_names([video.source for video in videos]), strict=True):
        write_output(_cues(video, ending), out / f"{name}{ending}")


def _file_names(sources: list[str]) -> list[str]:
    """In the footage's own folders and with its own names, since that is how players find them."""
    paths = [Path(full_path(source)) for source in sources]
    if len({path.anchor for path in paths}) > 1:
        return list(map(source_stem, sources))
    root = os.path.commonpath([path.parent for path in paths])
    names = [str(path.relative_to(root).with_name(path.stem)) for path in paths]
    uses = Counter(map(str.casefold, names))
    return [name if uses[name.casefold()] == 1 else source_stem(s) for name, s in zip(names, sources, strict=True)]


def _cues(video: SourceBouts, ending: str) -> Iterator[bytes]:
    if ending == ".vtt":
        yield b"WEBVTT\n\n"
    intervals = [Interval(*bout[:3]) for bout in video.bouts]
    intervals += [Interval(PARTIAL, *span) for span in video.uncovered if span[1] < OPEN_END_SECONDS]
    pieces = (piece for piece in pieces_of(intervals) if piece[2] and round(piece[1], 3) > round(piece[0], 3))
    for number, (start, end, holding) in enumerate(pieces, 1):
        text = _escaped(_text(interval.individual for interval in holding), ending)
        yield f"{number}\n{_clock(start, ending)} --> {_clock(end, ending)}\n{text}\n\n".encode()


def _text(names: Iterable[str]) -> str:
    counts = Counter(NOT_COVERED if name == PARTIAL else " ".join(name.split()) for name in names)
    ordered = sorted(counts, key=lambda name: (name in NOT_NAMES, name.casefold()))
    return ", ".join(name if counts[name] == 1 else f"{counts[name]} {name}" for name in ordered)


def _escaped(text: str, ending: str) -> str:
    """SubRip has no escapes. A character with no width breaks up a tag, but players hide whatever is in braces."""
    if ending == ".vtt":
        return html.escape(text, quote=False).replace("\\", f"\\{WORD_JOINER}")
    return re.sub(r"[<\\&]|-(?=>)", rf"\g<0>{WORD_JOINER}", text).replace("{", "｛").replace("}", "｝")


def _clock(seconds: float, ending: str) -> str:
    whole, milliseconds = divmod(round(seconds * 1000), 1000)
    return (
        f"{whole // 3600:02}:{whole // 60 % 60:02}:{whole % 60:02}{'.' if ending == '.vtt' else ','}{milliseconds:03}"
    )
