"""From records or tags to finished networks: the steps of `associations`, in order."""

from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace

import numpy as np

from ccrtools import console
from ccrtools.analysis.agreement import Comparison, comparisons_of, tagged_sightings
from ccrtools.analysis.associations import Network, groups_in, networks_of, sorted_names, watched_groups, with_distances
from ccrtools.analysis.bouts import SourceBouts
from ccrtools.analysis.proximity import Places
from ccrtools.analysis.sightings import Sightings
from ccrtools.analysis.windows import Windows
from ccrtools.errors import SetupError
from ccrtools.labels.origins import Stamps, cameras_of, origins_of, starts_of
from ccrtools.labels.roster import Roster
from ccrtools.labels.sources_table import SourcesTable
from ccrtools.labels.tags import Tags
from ccrtools.media.sources import is_still
from ccrtools.records import NO_RESULTS, Record
from ccrtools.stages.inputs import Records, stamps_in


@dataclass(frozen=True)
class Society:
    windows: Windows
    networks: dict[str, Network]
    """By year or camera, or one under ""."""
    comparisons: dict[str, Comparison]
    by: str | None


@dataclass(frozen=True)
class Grouping:
    """How footage is cut into groups, and those into networks."""

    window_seconds: float
    by: str | None = None
    table: SourcesTable | None = None
    roster: Roster | None = None

    def of_tags(self, listed: Sequence[Tags], labels: Sequence[Tags] | None) -> Society:
        seen = Sightings.of((str(tags.path), tags) for tags in listed)
        lengths = {str(tags.path): _stated_length(tags) for tags in listed}
        return self._society(seen, self._windows(seen, {}, lengths), labels, set())

    def of_records(
        self,
        files: Sequence[Records],
        bouts_of: Callable[[list[Records]], Iterable[SourceBouts]],
        labels: Sequence[Tags] | None,
    ) -> Society:
        places, learnt_from, lengths = Places(self.window_seconds), set[str](), dict[str, float]()

        def noting(records: Iterable[Record]) -> Iterator[Record]:
            for record in records:
                if "locations" in record:
                    places.add(record)
                if "used_for" in record:
                    learnt_from.add(record["source"])
                yield record

        def tags_of(found: SourceBouts) -> tuple[str, Tags]:
            lengths[found.source] = found.length or 0
            return found.source, found.tags

        seen = Sightings.of(map(tags_of, bouts_of([replace(given, records=noting(given.records)) for given in files])))
        society = self._society(seen, self._windows(seen, stamps_in(files), lengths), labels, learnt_from)
        if not places.any_located:
            return society
        return replace(society, networks=with_distances(society.networks, places, society.windows))

    def _windows(self, seen: Sightings, stamps: Stamps, lengths: Mapping[str, float]) -> Windows:
        if not seen.sources:
            raise SetupError(NO_RESULTS)
        origins = origins_of(seen.sources, self.table, stamps)
        read = {source: origins[source] for source in seen.sources_read()}
        if self.by == "year" or self.roster:
            starts_of(read, "--by year" if self.by == "year" else "--roster")
        if self.by == "camera":
            cameras_of(read, "--by camera")
        ends = np.maximum(seen.last_tagged(), [lengths[source] for source in seen.sources])
        return Windows(self.window_seconds, list(origins.values()), seen.sources, ends)

    def _society(
        self, seen: Sightings, windows: Windows, labels: Sequence[Tags] | None, learnt_from: set[str]
    ) -> Society:
        tagged, listed = tagged_sightings(labels, seen) if labels else (seen, [])
        names = sorted_names(list({*seen.names, *tagged.names}))
        if self.roster:
            self.roster.check(names)
        everything = groups_in(windows, seen, names, self.roster)
        networks = networks_of(watched_groups(windows, seen, everything), windows, self.by, bool(self.roster))
        if not labels:
            return Society(windows, networks, {}, self.by)
        if familiar := sorted(learnt_from.intersection(listed)):
            console.warn(f"the model learnt from {console.some(familiar, 3)}, so the agreement is too high.")
        truth = groups_in(windows, tagged, names, self.roster)
        is_scored = windows.watched(seen) & windows.watched(tagged)
        return Society(windows, networks, comparisons_of(everything, truth, is_scored, windows, self.by), self.by)


def _stated_length(tags: Tags) -> float:
    """Tags may stop before their video does, and the next part begins at its end. 0 if it is not known."""
    from ccrtools.labels.footage import known_facts

    if is_still(tags.path) or not (facts := known_facts(tags.path)).seconds:
        return 0
    if not facts.may_be_joined and (overrun := tags.overrun(facts.seconds)):
        console.warn(overrun)
    return facts.seconds
