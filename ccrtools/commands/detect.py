from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

from typer import Option

from ccrtools.commands.options import Compute, Inputs, Kind, Out, Sample
from ccrtools.errors import SetupError

if TYPE_CHECKING:
    from ccrtools.stages.frame import Frame
    from ccrtools.stages.inputs import Footage, Records
    from ccrtools.stages.read import Reading

NETWORK_THRESHOLD = 0.05
Usable = Annotated[bool, Option("--usable", help="Leave out faces that are small, blurred, badly lit or cut off.")]


@dataclass(frozen=True)
class Detect:
    boxes: Annotated[
        Path | None,
        Option("--from", metavar="FILE", help="Take the boxes from a box table, a MOT table or MegaDetector's JSON."),
    ] = None
    local: Annotated[
        bool, Option("--local", help="Between a full look each second, look only near the last places.")
    ] = False
    threshold: Annotated[
        float | None,
        Option(
            min=0, max=1, metavar="T", help="The lowest score to keep. By default 0.05, or what a --from file advises."
        ),
    ] = None

    def frames(
        self, kind: Kind, given: "Sequence[Footage | Records]", reading: "Reading", compute: Compute, needs_pixels: bool
    ) -> "Iterator[Frame]":
        from ccrtools.stages.pixels import no_pixels, read_frames, whole_frame

        if self.boxes:
            from ccrtools.labels.detections import read_detections
            from ccrtools.stages.given import given_frames

            if self.local:
                raise SetupError("--local steers a network, and --from uses none. Give one of them.")
            needs = whole_frame if needs_pixels else no_pixels
            return given_frames(given, reading, needs, read_detections(self.boxes), kind, self.threshold)
        from ccrtools.networks.cards import DetectorCard, detector_role
        from ccrtools.networks.model_file import read_card_of

        card = read_card_of(compute.models, detector_role(kind), DetectorCard)
        from ccrtools.stages.detect import Finder, detect_frames
        from ccrtools.stages.local import detect_locally

        finder = Finder.load(compute.models, card, compute.runtime())
        frames = read_frames(given, compute.tuned(reading, finder.runtime))
        threshold = NETWORK_THRESHOLD if self.threshold is None else self.threshold
        return (detect_locally if self.local else detect_frames)(frames, finder, threshold)


def detect_faces(
    detect: Detect, sample: Sample, compute: Compute, inputs: Inputs = None, usable: Usable = False, out: Out = None
) -> None:
    """Find the faces in each frame, and flag the poor ones. With --out, also write the crops.

    Example: ccrtools detect-faces vid.mp4 --usable | ccrtools track
    """
    from ccrtools.commands.emit import emit
    from ccrtools.outputs.images import save_crops
    from ccrtools.stages.inputs import sort_inputs
    from ccrtools.stages.quality import checked_faces

    frames = detect.frames("face", sort_inputs(inputs), sample.reading(), compute, needs_pixels=True)
    emit(checked_faces(frames, usable), out, save_crops)


def detect_bodies(detect: Detect, sample: Sample, compute: Compute, inputs: Inputs = None, out: Out = None) -> None:
    """Find the bodies in each frame. With --out, also write the crops.

    Example: ccrtools detect-bodies photos/ --from megadetector.json --out crops/
    """
    from ccrtools.commands.emit import emit
    from ccrtools.outputs.images import save_crops
    from ccrtools.stages.inputs import sort_inputs

    frames = detect.frames("body", sort_inputs(inputs), sample.reading(), compute, needs_pixels=bool(out))
    emit(frames, out, save_crops)
