from typing import Annotated

from typer import Option

from ccrtools.commands.options import DEFAULT_MODELS, Models
from ccrtools.commands.train_options import Cache


def doctor(
    models: Models = DEFAULT_MODELS,
    cache: Cache = None,
    fetch: Annotated[bool, Option("--fetch", help="Fetch pretrained weights, for nodes with no network.")] = False,
    backbone: Annotated[
        list[str] | None, Option(metavar="NAME", help="Look for, or fetch, this timm model in place of the defaults.")
    ] = None,
) -> None:
    """Report on devices, hardware decoding, models and caches, with a remedy for each lack.

    Example: ccrtools doctor --fetch
    """
    from ccrtools.archive.doctor import findings
    from ccrtools.records import write_lines

    write_lines(finding.line() for finding in findings(models, cache, backbone, fetch))
