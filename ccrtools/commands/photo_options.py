"""Options of the commands that read named photos."""

from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

from typer import Option

from ccrtools import console
from ccrtools.commands.detect import Detect
from ccrtools.commands.options import Compute, Kind, WholeFrame
from ccrtools.errors import SetupError

if TYPE_CHECKING:
    from ccrtools.stages.read import Reading
    from ccrtools.training.portraits import Cropper, Listing

PHOTOS_HELP = "A folder of photos for each name, a table of photos or of named boxes, or corrections."


@dataclass(frozen=True)
class Photos:
    kind: Annotated[
        Kind | None, Option(help="What the photos are of. By default face, unless the model folder is only for bodies.")
    ] = None
    whole_frame: WholeFrame = False
    boxes: Annotated[
        Path | None,
        Option("--from", metavar="FILE", help="Crop the photos by a box table or MegaDetector's JSON."),
    ] = None
    others: Annotated[
        Path | None, Option(metavar="DIR", help="Crops that show none of the individuals: other species, scenery.")
    ] = None

    def kind_in(self, models: Path) -> Kind:
        from ccrtools.networks.cards import detector_role
        from ccrtools.networks.model_file import has_identity, has_model

        def has_any(kind: str) -> bool:
            return has_identity(models, kind) or has_model(models, detector_role(kind))

        return self.kind or ("body" if has_any("body") and not has_any("face") else "face")

    def cropper(self, compute: Compute, reading: "Reading", listing: "Listing") -> "Cropper | None":
        """By the given boxes, else by the model folder's detector, if it has one and the photos need it."""
        from ccrtools.networks.cards import DetectorCard, detector_role
        from ccrtools.networks.model_file import has_model, model_path, read_card_of
        from ccrtools.stages.track import WEAK_SCORE
        from ccrtools.training.portraits import Cropper

        kind = self.kind_in(compute.models)
        if self.whole_frame and self.boxes:
            raise SetupError("--whole-frame leaves the photos as they are, and --from crops them. Give one of them.")
        if self.whole_frame or not (self.boxes or has_model(compute.models, detector_role(kind))):
            return None
        if listing.is_boxed or not listing.records:
            return None
        if boxes := self.boxes:
            return Cropper(
                boxes, lambda photos: Detect(boxes).frames(kind, [photos], reading, compute, needs_pixels=True)
            )
        from ccrtools.stages.cropped import are_cropped
        from ccrtools.stages.detect import Finder, detect_frames
        from ccrtools.stages.pixels import read_frames

        card = read_card_of(compute.models, detector_role(kind), DetectorCard)
        finder = Finder.load(compute.models, card, compute.runtime())
        if are_cropped(list(map(str, listing.sources)), finder):
            console.note("the photos are already cropped, so each is taken whole")
            return None
        return Cropper(
            model_path(compute.models, card.role),
            lambda photos: detect_frames(read_frames([photos], reading), finder, WEAK_SCORE),
        )
