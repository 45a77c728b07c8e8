"""Which regions an identity model is to name, and so which model."""

from collections.abc import Iterable, Iterator, Sequence
from itertools import chain

from ccrtools import console
from ccrtools.errors import SetupError
from ccrtools.networks.cards import KINDS, detector_role
from ccrtools.records import Record, place_of, regions_of, replace_regions, size_of
from ccrtools.stages.frame import Frame

MOST_PEEKED = 100_000


def kind_of(records: Iterator[Record], available: Sequence[str]) -> tuple[str, Iterator[Record]]:
    """By the first record with a region, preferring kinds that there is a model for. Also gives the records back."""
    peeked, kind = [], (*available, KINDS[0])[0]
    for record in records:
        peeked.append(record)
        if record["regions"]:
            roles = record.get("models", ())
            if not (found := [k for k in (*available, *KINDS) if regions_of(record, k) or detector_role(k) in roles]):
                raise SetupError(
                    f"{place_of(record)} has no face or body region. "
                    "Make them with `ccrtools detect-faces` or `detect-bodies`, or use `ccrtools recognise`."
                )
            kind = found[0]
        if record["regions"] or len(peeked) == MOST_PEEKED:
            break
    return kind, chain(peeked, records)


def warning_of_others(records: Iterable[Record], kind: str) -> Iterator[Record]:
    others: set[str] = set()
    has_own = False
    for record in records:
        others.update(r["kind"] for r in record["regions"] if r.get("kind", kind) != kind and "match" not in r)
        has_own = has_own or bool(regions_of(record, kind)) or detector_role(kind) in record.get("models", ())
        yield record
    if others and not has_own:
        console.fail(f"no {kind} region came, only {console.some(sorted(others))}, so nobody was named. Check --kind.")
    elif others := others & set(KINDS):
        console.warn(f"only {kind} regions were named. For the others, pipe on through tri-id --kind {others.pop()}.")


def as_whole_regions(frames: Iterable[Frame], kind: str) -> Iterator[Frame]:
    for frame in frames:
        replace_regions(frame.record, kind, [{"box": [0, 0, *size_of(frame.record)], "kind": kind}])
        yield frame
