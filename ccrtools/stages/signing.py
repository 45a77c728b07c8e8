"""Noting in each record where its results came from."""

from collections.abc import Callable
from functools import lru_cache

from ccrtools.networks.model_file import Card
from ccrtools.records import Record


def signer(card: Card) -> Callable[[Record], None]:
    """Notes in a record which model saw it, and whether that model learnt from its source."""
    use_of = lru_cache(256)(card.use_of)

    def sign(record: Record) -> None:
        earlier = record.get("models", {})
        if earlier.get("ccr", card.id) != card.id:
            record.pop("used_for", None)
        record["models"] = earlier | {"ccr": card.id}
        if card.used_for and (use := use_of(record["source"])):
            record["used_for"] = use

    return sign
