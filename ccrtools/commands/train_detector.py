from typing import Annotated, Literal

from typer import Option

from ccrtools import console
from ccrtools.commands.label_options import Labelling
from ccrtools.commands.options import Compute, Decode, Kind
from ccrtools.commands.study_options import Sources
from ccrtools.commands.train_options import BoxTable, Masks, Size, Train


def train_detector(
    train: Train,
    labelling: Labelling,
    study: Sources,
    decode: Decode,
    compute: Compute,
    boxes: BoxTable,
    kind: Annotated[Kind, Option(help="What the boxes are around.")] = "face",
    arch: Annotated[
        Literal["faster-rcnn", "ssd300"], Option(help="Tri-AI used faster-rcnn, and Bain et al. 2019 ssd300.")
    ] = "faster-rcnn",
    preset: Annotated[
        Literal["best", "paper"], Option(help="best is light. paper has the papers' own sizes, and needs a GPU.")
    ] = "best",
    size: Size = None,
    mask: Masks = None,
) -> None:
    """Train a detector of faces or of bodies from a table of boxes.

    Example: ccrtools train detector boxes.csv --kind face
    """
    from ccrtools.networks.cards import detector_role

    train.check_writable(compute.models, detector_role(kind))
    material, runtime = train.material(boxes, labelling, Labelling.boxes, study), compute.runtime()
    from ccrtools.training import detector
    from ccrtools.training.recipe import DetectorRecipe

    recipe = DetectorRecipe(kind, arch, preset, size, mask=material.mask(mask), **train.basics())
    reading = compute.tuned(decode.reading(), runtime)
    card = detector.train_detector(material, compute.models, recipe, reading, runtime)
    console.note(f"saved {card.role} {card.id} in {compute.models}")
