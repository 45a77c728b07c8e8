from typing import Annotated, Literal

from typer import Option

from ccrtools.commands.options import Compute, Decode, Inputs, MinLength, Out

Method = Annotated[
    Literal["motion", "klt", "siamese"],
    Option(help="motion needs no pixels. klt and siamese follow the picture, through frames with no detections."),
]


def track(
    decode: Decode,
    compute: Compute,
    inputs: Inputs = None,
    method: Method = "motion",
    min_length: MinLength = 0.0,
    out: Out = None,
) -> None:
    """Number the regions, so that an animal keeps its number. With --out, also write the crops, a folder a track.

    Example: ccrtools count vid.mp4 | ccrtools crop | ccrtools track --min-length 0.5
    """
    from ccrtools.records import write_records
    from ccrtools.stages.frame import Frame
    from ccrtools.stages.inputs import read_records
    from ccrtools.stages.track import track_records

    records = read_records(inputs, "regions")
    if method == "klt":
        from ccrtools.stages.klt import CornerFollower
        from ccrtools.stages.pixels import with_pixels

        records = track_records(with_pixels(records, decode.reading()), min_length, CornerFollower)
    elif method == "siamese":
        from ccrtools.networks.cards import TrackerCard
        from ccrtools.networks.model_file import read_card_of

        card = read_card_of(compute.models, TrackerCard.role, TrackerCard)
        from ccrtools.stages.pixels import with_pixels
        from ccrtools.stages.siamese import Searcher, SiameseFollower
        from ccrtools.stages.signing import signed

        searcher = Searcher.load(compute.models, card, compute.runtime())
        frames = signed(with_pixels(records, compute.tuned(decode.reading(), searcher.runtime)), card)
        records = track_records(frames, min_length, lambda: SiameseFollower(searcher))
    else:
        records = track_records(map(Frame, records), min_length)
    if out is None:
        write_records(records)
        return
    from ccrtools.commands.emit import saved_regions
    from ccrtools.outputs.images import save_by_track

    write_records(saved_regions(records, decode.reading(), out, save_by_track))
