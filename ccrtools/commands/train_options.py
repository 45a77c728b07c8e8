"""Options that mean the same in every `train` command."""

from dataclasses import dataclass
from pathlib import Path
from typing import Annotated, Any

from typer import Argument, Option

BoxTable = Annotated[Path, Argument(metavar="BOXES", help="The box table.")]
Backbone = Annotated[str | None, Option(metavar="NAME|FILE", help="A timm name, or a local file of weights.")]
Size = Annotated[
    int | None,
    Option(
        min=64, max=4096, metavar="PIXELS", help="The network sees pictures with the area of a square of this side."
    ),
]
Symmetric = Annotated[bool, Option("--symmetric", help="The animals' two sides look alike, so they may be mirrored.")]


@dataclass(frozen=True)
class Train:
    val: Annotated[
        Path | None, Option(metavar="FILE", help="Labels to validate on. By default some footage is kept back.")
    ] = None
    backbone: Backbone = None
    epochs: Annotated[
        int | None,
        Option(min=1, max=10_000, metavar="N", help="Passes over the training frames. By default the preset's."),
    ] = None
    seed: Annotated[
        int, Option(min=0, max=2**32, metavar="N", help="The same seed gives the same model on the same machine.")
    ] = 0
    cache: Annotated[
        Path | None, Option(metavar="DIR", help="Where samples are kept meanwhile. By default the temporary folder.")
    ] = None
    cache_gb: Annotated[
        float,
        Option(
            min=0.001, max=1e5, metavar="GB", help="The most that samples may take. Beyond it they are thinned evenly."
        ),
    ] = 8
    force: Annotated[bool, Option("--force", help="Replace the model that is in the model folder.")] = False

    def check_writable(self, folder: Path, role: str) -> None:
        from ccrtools.networks.model_file import check_writable

        check_writable(folder, role, self.force)

    def basics(self) -> dict[str, Any]:
        """The fields that every recipe has."""
        own = {"backbone": self.backbone, "epochs": self.epochs, "seed": self.seed}
        return own | {"cache_bytes": int(self.cache_gb * 2**30), "cache_folder": self.cache}
