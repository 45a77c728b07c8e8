"""Options that mean the same in every command, declared once.

A parameter annotated with one of the dataclasses here stands for all of its fields: see `groups.py`.
"""

import math
from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Literal

from typer import Argument, BadParameter, Option

from ccrtools.errors import SetupError
from ccrtools.typed import seconds_in

if TYPE_CHECKING:
    from ccrtools.networks.cards import Card
    from ccrtools.networks.ccr import Model
    from ccrtools.networks.runtime import Runtime
    from ccrtools.stages.inputs import Footage, Records
    from ccrtools.stages.read import Reading

DEFAULT_MODELS = Path("ccr-models")
Kind = Literal["face", "body"]


def seconds_option(text: str) -> float:
    try:
        return seconds_in(str(text))
    except ValueError as error:
        raise BadParameter(f"{text} {error}") from error


Inputs = Annotated[
    list[str] | None,
    Argument(help="Videos, images, folders or .jsonl files. Without any, records on standard input.", metavar="INPUT"),
]
Models = Annotated[Path, Option(envvar="CCRTOOLS_MODELS", metavar="DIR", help="The model folder.")]
Out = Annotated[
    Path | None, Option(metavar="DIR", help="Also write images and their records to this new or empty folder.")
]
OutFile = Annotated[Path | None, Option(metavar="FILE", help="Write to this file, in place of standard output.")]
Videos = Annotated[Path | None, Option(metavar="DIR", help="Look here for footage that has moved.")]
MinLength = Annotated[
    float,
    Option(parser=seconds_option, metavar="SECONDS", help="Leave out tracks or bouts that are shorter than this."),
]
Smooth = Annotated[
    float | None,
    Option(
        parser=seconds_option,
        metavar="SECONDS",
        help="Pool evidence this far either side; 0 turns it off. By default 2 for best, else 0.",
    ),
]
WholeFrame = Annotated[bool, Option("--whole-frame", help="The photos are already cropped to one face or body.")]


@dataclass(frozen=True)
class Decode:
    """For a command that may read pixels."""

    jobs: Annotated[
        int | None, Option(min=1, max=256, metavar="N", help="Files decoded at once. By default one a core, up to 8.")
    ] = None
    decoder: Annotated[
        Literal["pyav", "nvdec", "decord"],
        Option(help="pyav decodes on the processor, nvdec on a CUDA card. decord takes only some kinds of file."),
    ] = "pyav"

    def reading(self) -> "Reading":
        from ccrtools.media.decoder import Decoding
        from ccrtools.stages.read import Reading

        reading = Reading(decoding=Decoding(self.decoder))
        return replace(reading, jobs=self.jobs or reading.jobs)


@dataclass(frozen=True)
class Sample(Decode):
    """For a command that may be the first to read footage."""

    every: Annotated[int | None, Option(min=1, metavar="N", help="Take every Nth frame of a video. By default 3.")] = (
        None
    )
    fps: Annotated[
        float | None, Option(min=1e-6, max=1e4, metavar="RATE", help="Take this many frames a second instead.")
    ] = None
    start: Annotated[
        float | None,
        Option(parser=seconds_option, metavar="TIME", help="Begin here in each video: seconds, or 1:02:03.5."),
    ] = None
    end: Annotated[
        float | None, Option(parser=seconds_option, metavar="TIME", help="Stop before this time in each video.")
    ] = None

    def reading(self) -> "Reading":
        from ccrtools.media.video import Sampling

        start, end = self.start or 0.0, math.inf if self.end is None else self.end
        if self.every and self.fps:
            raise SetupError("--every and --fps both choose the frames. Give one of them.")
        if end <= start:
            raise SetupError(f"--end ({end:g}) is not after --start ({start:g}).")
        is_chosen = any(value is not None for value in (self.every, self.fps, self.start, self.end))
        sampling = Sampling(self.every or 3, self.fps, start, end)
        return replace(super().reading(), sampling=sampling, insists=is_chosen, fixes_rate=bool(self.every or self.fps))


@dataclass(frozen=True)
class Compute:
    """For a command that runs a network."""

    models: Models = DEFAULT_MODELS
    device: Annotated[
        str | None, Option(metavar="NAME", help="cpu, cuda, cuda:1 or mps. By default a GPU, if there is one.")
    ] = None
    precision: Annotated[
        Literal["auto", "float32", "bfloat16", "float16", "int8"],
        Option(help="auto is reduced precision where the hardware and the model allow it."),
    ] = "auto"
    batch: Annotated[
        int | None,
        Option(
            min=1, max=4096, metavar="N", help="Frames a batch at inference. By default 4 on a processor, 32 on a GPU."
        ),
    ] = None

    def runtime(self, seat: int = 0, bears_eight_bits: bool = False) -> "Runtime":
        from ccrtools.networks.runtime import Runtime

        return Runtime.choose(self.device, self.precision, self.batch, seat, bears_eight_bits)

    def card(self) -> "Card":
        from ccrtools.networks.model_file import read_card

        return read_card(self.models)

    def inputs_to_recognise(self, inputs: Inputs) -> "Sequence[Footage | Records]":
        """Records with regions; or footage too, for a model that looks at whole frames."""
        from ccrtools.stages.inputs import record_inputs, sort_inputs

        return record_inputs(inputs, "regions") if self.card().region_kind else sort_inputs(inputs)

    def model(self) -> "Model":
        card = self.card()  # so that a missing model is reported before torch has loaded
        from ccrtools.networks.ccr import Model

        return Model.load(self.models, self.runtime(bears_eight_bits=card.bears_eight_bits))

    def tuned(self, reading: "Reading", runtime: "Runtime", size: tuple[int, int] | None = None) -> "Reading":
        """The reading that suits the device. `size` is that of the first network that whole frames go to."""
        if reading.decoding.decoder == "nvdec" and runtime.device.type != "cuda":
            raise SetupError(f"--decoder nvdec needs a CUDA device, and this runs on {runtime.device}. Leave it out.")
        decoding = replace(reading.decoding, card=runtime.device.index or 0)
        return replace(reading, decoding=decoding, prepared_size=size)
