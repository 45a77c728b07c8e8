"""Setting up a gallery to name faces or bodies, as `tri-id`, `run` and `ebp` all do."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

from typer import Option

from ccrtools.commands.options import Compute, Inputs, Sample

if TYPE_CHECKING:
    from ccrtools.networks.cards import IdentityCard
    from ccrtools.networks.gallery import Describer, Gallery
    from ccrtools.records import Record
    from ccrtools.stages.absent import Absent
    from ccrtools.stages.frame import Frame
    from ccrtools.stages.inputs import Footage, Records
    from ccrtools.stages.read import Reading

NO_REGIONS = "Pipe it through `ccrtools detect-faces` or `detect-bodies`; for cropped photos, give --whole-frame."
EnrolNew = Annotated[
    Path | None,
    Option(metavar="DIR", help="Give good tracks that match nobody provisional names, and keep their best views here."),
]


@dataclass(frozen=True)
class Naming:
    gallery: "Gallery"
    describer: "Describer"
    reading: "Reading"
    inputs: "Sequence[Footage | Records]"

    @classmethod
    def of(
        cls, card: "IdentityCard", inputs: "Sequence[Footage | Records]", sample: Sample, compute: Compute
    ) -> "Naming":
        from ccrtools.networks.gallery import Gallery

        gallery, runtime = Gallery.load(compute.models, card), compute.runtime()
        return cls(gallery, gallery.describer(runtime), compute.tuned(sample.reading(), runtime), inputs)

    @classmethod
    def of_inputs(
        cls, inputs: Inputs, kind: str | None, whole_frame: bool, sample: Sample, compute: Compute
    ) -> "tuple[Naming, Iterable[Frame]]":
        from ccrtools.networks.cards import KINDS
        from ccrtools.networks.model_file import has_identity, read_identity_card
        from ccrtools.stages import kinds
        from ccrtools.stages.inputs import Records, record_inputs, sort_inputs

        available = [own for own in KINDS if has_identity(compute.models, own)]
        if whole_frame:
            given, kind = sort_inputs(inputs), kind or (*available, KINDS[0])[0]
        else:
            files = record_inputs(inputs, "regions", remedy=NO_REGIONS)
            records: Iterator[Record] = (record for file in files for record in file.records)
            if kind is None and available:
                kind, records = kinds.kind_of(records, available)
            given = [Records(files[0].name if files else "", kinds.warning_of_others(records, kind or KINDS[0]))]
        naming = cls.of(card := read_identity_card(compute.models, kind or KINDS[0]), given, sample, compute)
        from ccrtools.stages.describe import regions_described
        from ccrtools.stages.pixels import read_frames

        if whole_frame:
            return naming, kinds.as_whole_regions(read_frames(given, naming.reading), card.kind)
        return naming, read_frames(given, naming.reading, partial(regions_described, kind=card.kind))

    def records(
        self, described: "Iterable[Record]", absent: "Absent", enrol_new: Path | None, out: Path | None
    ) -> "Iterable[Record]":
        from ccrtools.archive.newcomers import Newcomers
        from ccrtools.commands.emit import saved_regions
        from ccrtools.outputs.images import save_beside_match
        from ccrtools.stages.identify import Judge, identified

        judge, welcome = Judge(self.gallery, absent), None
        if enrol_new:
            newcomers = Newcomers(enrol_new, judge, self.describer, self.reading)
            newcomers.recall()
            welcome = newcomers.welcome
        records = identified(described, judge, welcome)
        if out is None:
            return records
        return saved_regions(
            records, self.reading, out, lambda folder, frame: save_beside_match(folder, frame, judge.gallery)
        )
