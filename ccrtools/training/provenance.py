"""Which files a model learnt from, known by their content."""

from collections.abc import Sequence
from pathlib import Path

from ccrtools import __version__, console
from ccrtools.errors import SetupError
from ccrtools.files import fingerprint
from ccrtools.labels.boxes import Boxes
from ccrtools.labels.tags import Tags
from ccrtools.records import Record
from ccrtools.training.split import Split

Listed = Sequence[Tags] | Sequence[Boxes]


def check_at_hand(table: Path, listed: Listed) -> None:
    if missing := [one.listed_as for one in listed if not one.path.is_file()]:
        raise SetupError(f"{table}: {console.some(missing)} cannot be found. Paths are relative to the table.")


def fingerprints(training: Listed, held: Listed) -> dict[str, str]:
    """By source. A file that is in both lists, under any name, is refused."""
    prints = {str(one.path): fingerprint(one.path) for listed in (training, held) for one in listed}
    trained = {prints[str(one.path)] for one in training}
    if shared := [one.listed_as for one in held if prints[str(one.path)] in trained]:
        raise SetupError(f"--val lists {console.some(shared)}, which training uses too. Give it footage of its own.")
    return prints


def uses_of(prints: dict[str, str], records: Sequence[Record], split: Split) -> dict[str, str]:
    return {prints[records[row]["source"]]: use for use in ("validation", "training") for row in getattr(split, use)}


def how_made(seed: int, split: Split) -> dict[str, object]:
    return {"ccrtools": __version__, "seed": seed, "split": split.method}
