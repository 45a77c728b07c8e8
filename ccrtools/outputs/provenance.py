"""Finding out how results were made: from their manifests, else from the records and the model folder."""

from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass, field, replace
from pathlib import Path

from ccrtools.errors import SetupError
from ccrtools.labels.corrections import Correction
from ccrtools.manifest import Json
from ccrtools.networks.cards import CARD_TYPES
from ccrtools.networks.model_file import checksum_of, read_card_of
from ccrtools.records import Record
from ccrtools.stages.inputs import Records


@dataclass
class Provenance:
    models: dict[str, Json] = field(default_factory=dict)
    """By role: the card, or only its `id` where the model is not at hand."""
    settings: Json | None = None
    versions: list[Json] = field(default_factory=list)
    steps: set[int] = field(default_factory=set)
    """Between neighbouring records, in frames."""
    learnt_from: set[str] = field(default_factory=set)
    """The sources that a model was trained or validated on."""
    corrections: list[Correction] = field(default_factory=list)
    """Those that met a record."""


def watched(files: Sequence[Records], models: Path) -> tuple[Provenance, list[Records]]:
    """The provenance is complete once the records that come with it have been read."""
    made, manifests = Provenance(), [given.manifest for given in files if given.manifest]
    for manifest in manifests:
        if manifest.made["settings"] != manifests[0].made["settings"]:
            raise SetupError(f"{manifest.folder}: has other settings than {manifests[0].folder}. Describe each alone.")
        made.versions += [run["versions"] for run in manifest.runs if run["bytes"]]
    if manifests and len(manifests) == len(files):
        made.settings = manifests[0].made["settings"]
    made.versions = list({str(own): own for own in made.versions}.values()) if made.settings else []

    def card_of(role: str, model: str) -> dict:
        with suppress(SetupError, KeyError):
            if (own := read_card_of(models, role, CARD_TYPES[role])).id == model:
                return own.summary() | {"sha256": checksum_of(models, role)}
        for manifest in manifests:
            if (card := manifest.made["models"].get(role, {})).get("id") == model:
                return card
        return {"id": model}

    def noting(records: Iterator[Record]) -> Iterator[Record]:
        previous: Record = {}
        for record in records:
            for role, model in record.get("models", {}).items():
                if role not in made.models:
                    made.models[role] = card_of(role, model)
                if made.models[role]["id"] != model:
                    raise SetupError(f"{record['source']}: is from another {role} model. Describe each model alone.")
            if "used_for" in record:
                made.learnt_from.add(record["source"])
            if previous.get("source") == record["source"] and previous.get("until") == record.get("time"):
                made.steps.add(record["frame"] - previous["frame"])
            yield (previous := record)

    return made, [replace(given, records=noting(given.records)) for given in files]
