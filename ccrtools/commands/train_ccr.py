from pathlib import Path
from typing import Annotated, Literal

from typer import Argument, Option

from ccrtools import console
from ccrtools.commands.label_options import Labelling
from ccrtools.commands.options import Compute, Sample
from ccrtools.commands.study_options import Sources
from ccrtools.commands.train_options import Masks, Symmetric, Train
from ccrtools.errors import SetupError


def train_ccr(
    train: Train,
    labelling: Labelling,
    study: Sources,
    sample: Sample,
    compute: Compute,
    labels: Annotated[
        list[Path],
        Argument(
            metavar="LABELS",
            help="Label tables, other programs' files, corrections, or folders of stills for each name.",
        ),
    ],
    preset: Annotated[
        Literal["best", "paper", "baseline"] | None,
        Option(
            help="best (the default) finds and names each animal; paper and baseline are those of Bain et al. 2019."
        ),
    ] = None,
    frozen: Annotated[
        bool, Option("--frozen", help="Leave the recogniser's backbone as it is, and train only its last layer.")
    ] = False,
    symmetric: Symmetric = False,
    mask: Masks = None,
    earlier: Annotated[
        Path | None, Option("--from", metavar="DIR", help="Go on from the model in this folder.")
    ] = None,
    count_width: Annotated[
        int | None,
        Option(
            min=64,
            max=4096,
            metavar="PIXELS",
            help="The width at which best counts; 512 for 16:9. Raise it for tiny animals.",
        ),
    ] = None,
    max_count: Annotated[
        int, Option(min=1, max=100, metavar="N", help="The paper's top count class, which holds N or more.")
    ] = 3,
) -> None:
    """Train a counter and a recogniser from tags of who is visible when.

    Example: ccrtools train ccr tags.csv
    """
    from ccrtools.networks.model_file import read_card

    if earlier is not None:
        if count_width or preset not in (None, read_card(earlier).preset):
            raise SetupError("--from keeps the earlier model's --preset and --count-width. Leave them out.")
        preset = read_card(earlier).preset  # type: ignore[assignment]
    train.check_writable(compute.models, "ccr")
    material = train.material(labels, labelling, Labelling.tags, study)
    reading, runtime = sample.reading(), compute.runtime()
    from ccrtools.training import ccr
    from ccrtools.training.recipe import Recipe

    recipe = Recipe(
        preset or "best", frozen, symmetric, count_width, max_count, earlier, mask=material.mask(mask), **train.basics()
    )
    card = ccr.train_ccr(material, compute.models, recipe, compute.tuned(reading, runtime), runtime)
    console.note(f"saved {card.role} {card.id} in {compute.models}")
