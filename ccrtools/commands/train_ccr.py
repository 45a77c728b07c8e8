from pathlib import Path
from typing import Annotated, Literal

from typer import Argument, Option

from ccrtools import console
from ccrtools.commands.options import Compute, Sample
from ccrtools.errors import SetupError


def train_ccr(
    sample: Sample,
    compute: Compute,
    labels: Annotated[Path, Argument(metavar="LABELS", help="The label table, or a folder of stills for each name.")],
    preset: Annotated[
        Literal["best", "paper", "baseline"] | None,
        Option(
            help="best (the default) finds and names each animal; paper and baseline are those of Bain et al. 2019."
        ),
    ] = None,
    val: Annotated[
        Path | None, Option(metavar="LABELS", help="Validation labels. By default some footage is kept back.")
    ] = None,
    backbone: Annotated[
        str | None, Option(metavar="NAME|FILE", help="A timm name, or a local file of weights.")
    ] = None,
    frozen: Annotated[
        bool, Option("--frozen", help="Leave the recogniser's backbone as it is, and train only its last layer.")
    ] = False,
    symmetric: Annotated[
        bool, Option("--symmetric", help="The animals' two sides look alike, so best may mirror them.")
    ] = False,
    earlier: Annotated[
        Path | None, Option("--from", metavar="DIR", help="Go on from the model in this folder.")
    ] = None,
    epochs: Annotated[
        int | None,
        Option(
            min=1,
            max=10_000,
            metavar="N",
            help="The recogniser's epochs; the counter's follow. By default 3 for best, else 8.",
        ),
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
    seed: Annotated[
        int, Option(min=0, max=2**32, metavar="N", help="The same seed gives the same model on the same machine.")
    ] = 0,
    cache: Annotated[
        Path | None, Option(metavar="DIR", help="Where samples are kept meanwhile. By default the temporary folder.")
    ] = None,
    cache_gb: Annotated[
        float,
        Option(
            min=0.001, max=1e5, metavar="GB", help="The most that samples may take. Beyond it they are thinned evenly."
        ),
    ] = 8,
    force: Annotated[bool, Option("--force", help="Replace the model that is in the model folder.")] = False,
) -> None:
    """Train a counter and a recogniser from tags of who is visible when.

    Example: ccrtools train ccr tags.csv
    """
    from ccrtools.networks.model_file import check_writable, read_card
    from ccrtools.training.recipe import Recipe

    if earlier is not None:
        if count_width or preset not in (None, read_card(earlier).preset):
            raise SetupError("--from keeps the earlier model's --preset and --count-width. Leave them out.")
        preset = read_card(earlier).preset  # type: ignore[assignment]
    check_writable(compute.models, force)
    recipe = Recipe(
        preset or "best",
        backbone,
        epochs,
        frozen,
        symmetric,
        count_width,
        max_count,
        seed,
        int(cache_gb * 2**30),
        cache,
        earlier,
    )
    reading, runtime = sample.reading(), compute.runtime()
    from ccrtools.training import ccr

    card = ccr.train_ccr(labels, val, compute.models, recipe, compute.tuned(reading, runtime), runtime)
    console.note(f"saved model {card.id} in {compute.models}")
