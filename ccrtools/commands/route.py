"""A path through the stages, with its options: the records that `run` makes, and what they depend on."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING

from ccrtools.commands.detect import Detect
from ccrtools.commands.naming import Naming
from ccrtools.commands.options import Compute, Kind, Sample

if TYPE_CHECKING:
    from ccrtools.manifest import Json
    from ccrtools.networks.cards import AnyCard
    from ccrtools.records import Record
    from ccrtools.stages.absent import Absent
    from ccrtools.stages.inputs import Footage, Records

KINDS: dict[str, Kind] = {"faces": "face", "bodies": "body"}


@dataclass(frozen=True)
class Route:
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
            from ccrtools.archive.second_path import tracked_and_described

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
        runtime = self.compute.runtime(seat, self.path not in KINDS and self.compute.card().bears_eight_bits)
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
