from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Literal

from typer import Option

from ccrtools.commands.detect import Detect
from ccrtools.commands.options import Compute, Inputs, Kind, Out, Sample, Smooth
from ccrtools.commands.study_options import Study
from ccrtools.commands.tri_id import EnrolNew, Naming
from ccrtools.errors import SetupError

if TYPE_CHECKING:
    from ccrtools.manifest import Json
    from ccrtools.networks.cards import AnyCard
    from ccrtools.records import Record
    from ccrtools.stages.absent import Absent
    from ccrtools.stages.inputs import Footage, Records

PathName = Annotated[
    Literal["ccr", "faces", "bodies"],
    Option("--path", help="ccr is count, crop and recognise; the others are detect, track and tri-id."),
]
ResultsFolder = Annotated[
    Path | None, Option(metavar="DIR", help="Write a result for each file here. Run again, it does only what is left.")
]
ShardText = Annotated[
    str | None, Option(metavar="I/N", help="With --results, do one of N equal shares. `slurm` reads them from the job.")
]
Status = Annotated[bool, Option("--status", help="Only say how far a results folder has got.")]
KINDS: dict[str, Kind] = {"faces": "face", "bodies": "body"}


def run(
    detect: Detect,
    sample: Sample,
    compute: Compute,
    study: Study,
    inputs: Inputs = None,
    path: PathName = "ccr",
    smooth: Smooth = None,
    enrol_new: EnrolNew = None,
    out: Out = None,
    results: ResultsFolder = None,
    shard: ShardText = None,
    status: Status = False,
) -> None:
    """Do a whole path in one process, decoding once. With --out, also write the crops, a folder a name.

    Example: ccrtools run archive/ --results results/
    """
    from ccrtools.archive.mirror import Found
    from ccrtools.records import write_records
    from ccrtools.stages.absent import Absent
    from ccrtools.stages.inputs import sort_inputs

    if status:
        from ccrtools.archive.status import report_status

        if results is None and len(inputs or ()) != 1:
            raise SetupError("--status is about one results folder. Give it as --results DIR.")
        report_status(results or Path(*inputs or ()), Found.of(inputs) if results and inputs else None)
        return
    if path != "ccr" and smooth is not None:
        raise SetupError(f"--path {path} averages over whole tracks, so takes no --smooth. Leave it out.")
    if path == "ccr" and (detect != Detect() or enrol_new):
        raise SetupError("--from, --local, --threshold and --enrol-new need --path faces or --path bodies.")
    route = _Route(path, detect, sample, compute, smooth, Absent(study.read_roster(), study.table))
    if results is None:
        if shard:
            raise SetupError("--shard shares out the work on a results folder. Give --results DIR too.")
        write_records(route.records(sort_inputs(inputs), enrol_new, out))
        return
    from ccrtools.archive.filling import fill
    from ccrtools.archive.shards import Shard

    if out or enrol_new:
        raise SetupError("--out and --enrol-new cannot be resumed or shared out, so do not go with --results.")
    own = Shard.of(shard) if shard else Shard()
    made = route.made()
    fill(results, Found.of(inputs or ["-"]), made, own, route.absent, partial(route.work, seat=own.number - 1))


@dataclass(frozen=True)
class _Route:
    path: str
    detect: Detect
    sample: Sample
    compute: Compute
    smooth: float | None
    absent: "Absent"

    def records(
        self, given: "Sequence[Footage | Records]", enrol_new: Path | None = None, out: Path | None = None
    ) -> "Iterable[Record]":
        compute, reading = self.compute, self.sample.reading()
        if kind := KINDS.get(self.path):
            from ccrtools.networks.model_file import read_identity_card

            card = read_identity_card(compute.models, kind)
            self.absent.check(card.names, given)
            frames = self.detect.frames(kind, given, reading, compute, needs_pixels=True)
            naming = Naming.of(card, given, self.sample, compute)
            from ccrtools.archive.run import tracked_and_described

            return naming.records(tracked_and_described(frames, naming.describer, kind), self.absent, enrol_new, out)
        self.absent.check(compute.card().names, given)
        model = compute.model()
        from ccrtools.archive.run import run_frames
        from ccrtools.commands.emit import saved
        from ccrtools.outputs.images import save_by_name
        from ccrtools.stages.pixels import read_frames

        size = (model.card.counter or model.card.recogniser).size
        frames = run_frames(
            read_frames(given, compute.tuned(reading, model.runtime, size)), model, self.smooth, bool(out), self.absent
        )
        return saved(frames, out, partial(save_by_name, card=model.card))

    def work(self, footage: "Footage", seat: int) -> "tuple[Json, Iterable[Record]]":
        runtime = self.compute.runtime(seat)
        return runtime.hardware, replace(self, compute=replace(self.compute, device=str(runtime.device))).records(
            [footage]
        )

    def made(self) -> "Json":
        """All that results depend on. The device, --batch and --jobs may differ from node to node.

        Whom the roster rules out is kept for each source, so that a new row redoes only the sources that it touches.
        """
        from ccrtools.files import content_hash
        from ccrtools.networks.model_file import checksum_of

        reading, boxes = self.sample.reading(), self.detect.boxes
        sampling = reading.sampling
        is_rate_open = sampling.fps or (boxes and not reading.fixes_rate)
        settings = {
            "path": self.path,
            "every": None if is_rate_open else sampling.every,
            "fps": sampling.fps,
            "start": sampling.start_seconds or None,
            "end": self.sample.end,
            "smooth": self.smooth,
            "from": boxes and f"sha256:{content_hash(boxes)}",
            "local": self.detect.local or None,
            "threshold": self.detect.threshold,
            "roster": bool(self.absent.roster) or None,
            "precision": self.compute.precision,
            "decoder": self.sample.decoder,
        }
        models = {
            card.role: {"id": card.id, "sha256": checksum_of(self.compute.models, card.role)} | card.summary()
            for card in self._cards()
        }
        return {"settings": {name: value for name, value in settings.items() if value is not None}, "models": models}

    def _cards(self) -> "list[AnyCard]":
        from ccrtools.networks.cards import DetectorCard, detector_role
        from ccrtools.networks.model_file import read_card_of, read_identity_card

        if (kind := KINDS.get(self.path)) is None:
            return [self.compute.card()]
        cards: list[AnyCard] = [read_identity_card(self.compute.models, kind)]
        return cards + (
            [] if self.detect.boxes else [read_card_of(self.compute.models, detector_role(kind), DetectorCard)]
        )
