"""`eval-ap --by`: the same figures for each year or camera, and those that no label tests."""

from collections import defaultdict
from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress
from typing import Literal

from ccrtools import console
from ccrtools.analysis.evaluation import Evaluation, Line
from ccrtools.analysis.results import SourceResults
from ccrtools.errors import SetupError
from ccrtools.labels.boxes import Boxes
from ccrtools.labels.matching import match_sources
from ccrtools.labels.origins import Stamps, cameras_of, origins_of, starts_of
from ccrtools.labels.sources_table import SourcesTable
from ccrtools.labels.tags import Tags

By = Literal["year", "camera"]
Found = list[tuple[str, SourceResults]]
KEPT = ("map", "map_interval", "miap", "box_ap", "box_ap_interval", "count_accuracy", "false_names_per_1000", "frames")


def group_lines(
    by: By,
    results: Found,
    labels: tuple[list[Tags], list[Boxes]],
    count_absent: bool,
    table: SourcesTable | None,
    stamps: Stamps,
    score: Callable[[Found, list[Tags], list[Boxes]], Evaluation],
) -> Iterator[Line]:
    """A group counts if it has results, labels that count, or a row in the table."""
    sources = [source for source, _ in results]
    with console.hushed():  # it has all been said of the whole
        tags, boxes = _by_source(sources, labels[0], count_absent), _by_source(sources, labels[1], count_absent)
    origins = origins_of([*sources, *(source for source, _ in (*tags, *boxes))], table, stamps)
    entries = table.entries if table else ()
    if by == "year":
        groups = {source: str(start.year) for source, start in starts_of(origins, "--by year").items()}
        others = {str(entry.recorded.start.year) for entry in entries if entry.recorded and not entry.clock_offset}
    else:
        groups = cameras_of(origins, "--by camera")
        spelt = {camera.casefold() for camera in groups.values()}
        others = {entry.camera for entry in entries if entry.camera and entry.camera.casefold() not in spelt}
    members: dict[str, tuple[Found, list[Tags], list[Boxes]]] = defaultdict(lambda: ([], [], []))
    for part, own in enumerate(([(pair[0], pair) for pair in results], tags, boxes)):
        for source, member in own:  # type: ignore[attr-defined]
            members[groups[source]][part].append(member)
    for group in sorted({*members, *others}):
        line: Line = {by: int(group) if by == "year" else group, "sources": len(members[group][0]), "tested": False}
        with console.hushed(), suppress(SetupError):  # nobody is tagged in it
            if members[group][1] or members[group][2]:
                figures = score(*members[group])
                line |= {"tested": True} | {key: figures.summary[key] for key in KEPT if key in figures.summary}
                line["ap"] = {own["individual"]: own["ap"] for own in figures.individuals}
                line["untagged"] = figures.summary.get("untagged", [])
        yield line


def _by_source[L: (Tags, Boxes)](sources: Sequence[str], listed: list[L], count_absent: bool) -> list[tuple[str, L]]:
    """Each listed file that counts, with a source that has its date and camera."""
    matched = {place: source for source, place in match_sources(sources, [one.path for one in listed]).items()}
    return [(matched.get(at, str(one.path)), one) for at, one in enumerate(listed) if count_absent or at in matched]
