from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Literal

from typer import Option

from ccrtools import console
from ccrtools.commands.options import DEFAULT_MODELS, Models
from ccrtools.commands.result_options import Joining, Results
from ccrtools.errors import SetupError
from ccrtools.files import check_not_an_input

if TYPE_CHECKING:
    from ccrtools.analysis.bouts import SourceBouts

Format = Annotated[
    Literal["csv", "srt", "vtt", "boris", "coco", "mot", "methods"],
    Option(
        "--format",
        help="csv has a row for each animal in each frame; srt and vtt are subtitles; boris is a project of bouts; "
        "coco has the boxes; mot is the MOTChallenge table of tracks; methods is a draft of a paper's methods.",
    ),
]
OutPath = Annotated[
    Path | None,
    Option(metavar="PATH", help="Write to this file or, for subtitles and mot, a file a source to this new folder."),
]

Answers = Annotated[
    Path | None, Option(metavar="FILE", help="For methods: the answers to an audit, for its error figures.")
]


def export(
    file_format: Format,
    results: Results,
    joining: Joining,
    out: OutPath = None,
    labels: Answers = None,
    models: Models = DEFAULT_MODELS,
) -> None:
    """Write results in another program's format.

    --min-length and --max-gap shape the bouts of subtitles and BORIS. The other formats hold each frame as it is.

    Example: ccrtools run vid.mp4 | ccrtools export --format srt > vid.srt
    """
    results.check_out(out)
    if labels and file_format != "methods":
        raise SetupError("--labels gives the error figures of --format methods. Leave it out.")
    if file_format == "methods":
        _methods(results, joining, labels, models, out)
    elif file_format == "csv":
        from ccrtools.outputs.flat_table import write_flat_table

        write_flat_table(results.files("names", "regions"), out)
    elif file_format == "coco":
        from ccrtools.outputs.coco import write_coco

        write_coco((record for given in results.files("regions", "names") for record in given.records), out)
    elif file_format == "boris":
        from ccrtools.outputs.boris import write_boris

        write_boris(_videos(results, joining), out)
    elif file_format in ("srt", "vtt"):
        from ccrtools.outputs.subtitles import write_subtitles

        write_subtitles(_videos(results, joining), f".{file_format}", out)
    else:
        from ccrtools.outputs.mot import write_mot

        write_mot(results.records("regions"), out)


def _methods(results: Results, joining: Joining, answers: Path | None, models: Path, out: Path | None) -> None:
    from ccrtools.analysis.audit import audit_figures
    from ccrtools.outputs.methods import methods_text
    from ccrtools.outputs.provenance import watched
    from ccrtools.outputs.tables import write_output

    check_not_an_input(out, filter(None, [answers]))
    made, files = watched(results.files(), models)
    sources = list(joining.bouts(files))
    if not any(source.covered for source in sources):
        raise SetupError("the input has no results, so there is nothing to describe.")
    made.corrections = results.corrector.applied if results.corrector else []
    audit = audit_figures(answers, sources) if answers else None
    write_output([methods_text(made, sources, (joining.min_length, joining.max_gap), audit).encode()], out)


def _videos(results: Results, joining: Joining) -> "list[SourceBouts]":
    """For the formats that hold only time."""
    videos, others = [], []
    for source in joining.bouts(results.files()):
        if source.covered and not source.is_still:
            videos.append(source)
        else:
            others.append(source.source)
    if not videos:
        raise SetupError("the input has no results for a video, and this format holds only those. Use --format csv.")
    if others:
        console.warn(f"{console.some(others, 3)}: a still, or not processed, so left out. --format csv holds those.")
    return videos
