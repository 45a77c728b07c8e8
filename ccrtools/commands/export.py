from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Literal

from typer import Option

from ccrtools import console
from ccrtools.commands.options import DEFAULT_MODELS, Models
from ccrtools.commands.result_options import Joining, Results, TrueLabels
from ccrtools.errors import SetupError
from ccrtools.records import NO_RESULTS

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


def export(
    file_format: Format,
    results: Results,
    joining: Joining,
    out: OutPath = None,
    labels: TrueLabels = None,
    models: Models = DEFAULT_MODELS,
) -> None:
    """Write results in another program's format.

    --min-length and --max-gap shape the bouts of subtitles and BORIS. The other formats hold each frame as it is.
    For methods, an audit's answers as --labels give the error figures.

    Example: ccrtools run vid.mp4 | ccrtools export --format srt > vid.srt
    """
    results.check_out(out, *(labels or ()))
    if labels and file_format != "methods":
        raise SetupError("--labels gives the error figures of --format methods. Leave it out.")
    if labels and len(labels) > 1:
        raise SetupError("--labels: the methods describe one audit. Give only its answers.")
    if file_format == "methods":
        _methods(results, joining, labels[0] if labels else None, models, out)
    elif file_format == "csv":
        from ccrtools.outputs.flat_table import write_flat_table

        write_flat_table(results.files("names", "regions", is_lean=True), out)
    elif file_format == "coco":
        from ccrtools.outputs.coco import write_coco

        write_coco(results.records("regions", "names"), out)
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

    made, files = watched(results.files(), models)
    sources = list(joining.bouts(files))
    if not any(source.covered for source in sources):
        raise SetupError(NO_RESULTS)
    made.corrections = results.corrector.applied if results.corrector else []
    audit = audit_figures(answers, sources) if answers else None
    write_output([methods_text(made, sources, (joining.min_length, joining.max_gap), audit).encode()], out)


def _videos(results: Results, joining: Joining) -> "list[SourceBouts]":
    """For the formats that hold only time."""
    videos, others = [], []
    for source in joining.bouts(results.files(is_lean=True)):
        if source.covered and not source.is_still:
            videos.append(source)
        else:
            others.append(source.source)
    if not videos:
        raise SetupError("the input has no results for a video, and this format holds only those. Use --format csv.")
    if others:
        console.warn(f"{console.some(others, 3)}: a still, or not processed, so left out. --format csv holds those.")
    return videos
