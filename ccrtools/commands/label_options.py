"""The options of every command that reads a user's labels."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Literal

from typer import Option

from ccrtools.commands.options import Videos

if TYPE_CHECKING:
    from ccrtools.labels.boxes import Boxes
    from ccrtools.labels.reading import Labels
    from ccrtools.labels.tags import Tags

Paths = Path | Sequence[Path]


@dataclass(frozen=True)
class Labelling:
    videos: Videos = None
    name_from: Annotated[
        str | None, Option(metavar="ATTRIBUTE", help="The attribute or column of the labels that holds the name.")
    ] = None
    tagged: Annotated[
        Literal["everyone", "some"] | None,
        Option(help="Whether every animal was tagged whenever it was visible. BORIS files need it."),
    ] = None
    frame_rate: Annotated[
        float | None,
        Option(min=1e-3, max=1e4, metavar="RATE", help="Turns frames into seconds where a video is not at hand."),
    ] = None

    def read(self, paths: Paths, wants_boxes: bool = False, keeps_going: bool = False) -> "Labels":
        from ccrtools.labels.listing import Asked
        from ccrtools.labels.moved import Moved
        from ccrtools.labels.reading import Labels

        asked = Asked(self.name_from, self.tagged, self.frame_rate, Moved(self.videos), wants_boxes)
        return Labels([paths] if isinstance(paths, Path) else paths, asked, keeps_going)

    def tags(self, paths: Paths) -> list["Tags"]:
        """From files or folders of any format; one entry a source."""
        return self.read(paths).tags()

    def boxes(self, paths: Paths, only_names_matter: bool = False) -> list["Boxes"]:
        return self.read(paths, wants_boxes=True).boxes(only_names_matter)
