"""Which listed file each source is. Cameras reuse file names, so a bare name is the last resort."""

import unicodedata
from collections import defaultdict
from collections.abc import Iterable, Sequence
from itertools import takewhile
from pathlib import Path, PureWindowsPath

from ccrtools import console
from ccrtools.files import fingerprint


def match_sources(sources: Iterable[str], listed: Sequence[Path]) -> dict[str, int]:
    """The place in `listed` of each source that is there: by path, else by the longest ending that is unambiguous."""
    by_path = {path.resolve(): place for place, path in enumerate(listed)}
    places = {source: by_path.get(Path(source).resolve()) for source in sources}
    matches = {source: place for source, place in places.items() if place is not None}
    by_name = defaultdict(list)
    for place in sorted(set(range(len(listed))) - set(matches.values())):
        by_name[parts_upwards(listed[place])[0]].append(place)

    claims: dict[int, list[tuple[int, str]]] = defaultdict(list)
    doubtful, unchecked = [], []
    for source in places.keys() - matches.keys():
        rivals = [(_likeness(source, listed[place]), place) for place in by_name.get(parts_upwards(source)[0], ())]
        if (best := _sole_best(rivals)) is not None:
            claims[rivals[best][1]].append((rivals[best][0], source))
        elif any(likeness for likeness, _ in rivals):
            doubtful.append(source)
    for place, claimants in claims.items():
        if (best := _sole_best(claimants)) is not None:
            likeness, source = claimants[best]
            matches[source] = place
            if likeness == 1 and not (Path(source).is_file() and listed[place].is_file()):
                unchecked.append(f"{source} as {listed[place]}")
        else:
            doubtful += [source for _, source in claimants]
    if unchecked:
        console.warn(f"matched by the bare file name, since the content is not at hand: {console.some(unchecked, 3)}.")
    if doubtful:
        console.fail(
            f"{console.some(sorted(doubtful))}: the name alone fits several files. List it with its folder.", doubtful
        )
    return matches


def ends_as_listed(source: str, path: Path, listed_as: str) -> bool:
    """Stricter than a match: a listed file that is not at hand must have kept the folders of its relative path.

    Of an absolute path, it must have kept the last folder.
    """
    listed = named_parts(listed_as)
    depth = 2 if PureWindowsPath(listed_as).anchor else len(listed)
    return path.is_file() or parts_upwards(Path(source).absolute())[:depth] == listed[:depth]


def _sole_best(rivals: Sequence[tuple[int, object]]) -> int | None:
    scores = [score for score, _ in rivals]
    return scores.index(max(scores)) if any(scores) and scores.count(max(scores)) == 1 else None


def parts_upwards(path: str | Path) -> list[str]:
    """From the file name upwards."""
    return unicodedata.normalize("NFC", str(path)).casefold().replace("\\", "/").split("/")[::-1]


def named_parts(path: str) -> list[str]:
    """From the file name upwards, as far as any `.` or `..`."""
    return list(takewhile(lambda part: part not in (".", ".."), parts_upwards(path)))


def _likeness(source: str, path: Path) -> int:
    """How many final parts two paths share; 0 if both files are at hand and differ."""
    if Path(source).is_file() and path.is_file() and fingerprint(source) != fingerprint(path):
        return 0
    pairs = list(zip(parts_upwards(source), parts_upwards(path.absolute()), strict=False))
    return next((depth for depth, (a, b) in enumerate(pairs) if a != b), len(pairs))
