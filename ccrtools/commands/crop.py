from typing import Annotated

from typer import Option

from ccrtools.commands.options import Decode, Inputs, Out

Threshold = Annotated[
    float | None, Option(min=0, max=1, metavar="T", help="How hot the map must be. By default the model's own choice.")
]
KeepCam = Annotated[bool, Option("--keep-cam", help="Leave the map in the records.")]


def crop(
    decode: Decode, inputs: Inputs = None, threshold: Threshold = None, keep_cam: KeepCam = False, out: Out = None
) -> None:
    """Turn each frame's map into regions. With --out, also write them as full-resolution crops.

    Example: ccrtools count vid.mp4 | ccrtools crop --out crops/
    """
    from ccrtools.records import write_records
    from ccrtools.stages.crop import crop_frames
    from ccrtools.stages.frame import Frame
    from ccrtools.stages.inputs import read_records

    records = (frame.record for frame in crop_frames(map(Frame, read_records(inputs, "cam")), threshold, keep_cam))
    if out is None:
        write_records(records)
        return
    from ccrtools.commands.emit import saved_regions
    from ccrtools.outputs.images import save_crops

    write_records(saved_regions(records, decode.reading(), out, save_crops))
