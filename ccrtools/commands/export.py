from typing import Annotated, Literal

from typer import Option

from ccrtools.commands.options import Inputs, OutFiles

Format = Annotated[Literal["mot"], Option("--format", help="mot is the MOTChallenge table of tracks.")]


def export(file_format: Format, inputs: Inputs = None, out: OutFiles = None) -> None:
    """Write results in another program's format.

    Example: ccrtools track regions.jsonl | ccrtools export --format mot > vid.txt
    """
    from ccrtools.outputs.mot import print_mot, save_mot
    from ccrtools.stages.inputs import read_records

    records = read_records(inputs, "regions")
    if out is None:
        print_mot(records)
    else:
        save_mot(records, out)
