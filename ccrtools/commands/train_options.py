"""Options that mean the same in every `train` command."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

from typer import Argument, Option

from ccrtools.commands.label_options import Labelling
from ccrtools.commands.study_options import Sources

if TYPE_CHECKING:
    from ccrtools.labels.boxes import Boxes
    from ccrtools.labels.tags import Tags
    from ccrtools.training.material import Material

BoxTable = Annotated[list[Path], Argument(metavar="BOXES", help="Box tables, or other programs' files of boxes.")]
Cache = Annotated[
    Path | None,
    Option(envvar="CCRTOOLS_CACHE", metavar="DIR", help="Where samples are kept. By default the user's cache folder."),
]
Masks = Annotated[
    list[str] | None,
    Option(
        metavar="PART", help="Blank a banner, now and whenever the model is used: bottom:8%, top:40 or x1,y1,x2,y2."
    ),
]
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
    cache: Cache = None
    cache_gb: Annotated[
        float,
        Option(
            min=0.001,
            max=1e5,
            metavar="GB",
            help="The most that the cache may hold. Samples are thinned evenly to fit.",
        ),
    ] = 16
    force: Annotated[bool, Option("--force", help="Replace the model that is in the model folder.")] = False

    def check_writable(self, folder: Path, role: str) -> None:
        from ccrtools.networks.model_file import check_may_write

        check_may_write(folder, role, self.force)

    def basics(self) -> dict[str, Any]:
        """The fields that every recipe has."""
        from ccrtools.training.cache import CacheFolder, default_folder

        cache = CacheFolder(self.cache or default_folder(), int(self.cache_gb * 2**30))
        return {"backbone": self.backbone, "epochs": self.epochs, "seed": self.seed, "cache": cache}

    def material[L: (Tags, Boxes)](
        self,
        paths: list[Path],
        labelling: Labelling,
        read: "Callable[[Labelling, list[Path]], list[L]]",
        study: Sources,
    ) -> "Material[L]":
        """The labels, which `read` reads, with their footage at hand."""
        from ccrtools.training.material import Material, check_at_hand, groupings_of

        check_at_hand(name := ", ".join(map(str, paths)), training := read(labelling, paths))
        if self.val:
            whole = replace(labelling, tagged=None) if labelling.tagged == "some" else labelling  # or nothing is scored
            check_at_hand(self.val, held := read(whole, [self.val]))
            return Material(name, training, self.val.name, held)
        origins = study.origins(str(one.path) for one in training) if study.sources else {}
        return Material(name, training, groupings=groupings_of(origins))
