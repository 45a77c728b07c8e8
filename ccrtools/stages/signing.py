"""Noting in each record where its results came from."""

from collections.abc import Callable, Iterable, Iterator
from functools import lru_cache

from ccrtools.networks.cards import AnyCard
from ccrtools.records import Record
from ccrtools.stages.frame import Frame


def signer(card: AnyCard) -> Callable[[Record], None]:
    """Notes in a record which model saw it, and whether that model learnt from its source."""
    use_of = lru_cache(256)(card.use_of)

    def sign(record: Record) -> None:
        earlier = record.get("models", {})
        if earlier.get(card.role, card.id) != card.id and len(earlier) == 1:
            record.pop("used_for", None)
        record["models"] = earlier | {card.role: card.id}
        if card.used_for and record.get("used_for") != "training" and (use := use_of(record["source"])):
            record["used_for"] = use

    return sign


def signed(frames: Iterable[Frame], card: AnyCard) -> Iterator[Frame]:
    sign = signer(card)
    for frame in frames:
        sign(frame.record)
        yield frame
