"""The options of every command that reads a user's labels."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Literal

from typer import Option

from ccrtools.commands.options import Videos

if TYPE_CHECKING:
    from ccrtools.labels.boxes import Boxes
    from ccrtools.labels.tags import Tags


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

    def tags(self, paths: Path | Sequence[Path]) -> list["Tags"]:
        """From files or folders of any format; one entry a source."""
        from ccrtools.labels.table import read_labels

        return [tags for path in ([paths] if isinstance(paths, Path) else paths) for tags in read_labels(path)]

    def boxes(self, paths: Path | Sequence[Path]) -> list["Boxes"]:
        from ccrtools.labels.boxes import read_boxes

        return [boxes for path in ([paths] if isinstance(paths, Path) else paths) for boxes in read_boxes(path)]
