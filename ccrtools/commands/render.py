from collections import deque
from pathlib import Path
from typing import Annotated

from typer import Option

from ccrtools.commands.options import Videos
from ccrtools.commands.result_options import Results


def render(
    results: Results,
    out: Annotated[
        Path, Option(metavar="PATH", help="A new .mp4 file; for several sources or for stills, a new or empty folder.")
    ],
    videos: Videos = None,
) -> None:
    """Draw names, boxes and tracks on the footage, as a video that plays in a browser and in QuickTime.

    Example: ccrtools run vid.mp4 | ccrtools render --out named.mp4
    """
    from ccrtools.analysis.spool import Spool
    from ccrtools.labels.moved import Moved
    from ccrtools.outputs.rendering import check_out, render_all

    check_out(out)
    moved, spool = Moved(videos), Spool()
    deque(spool.keeping(results.records("names", "regions")), 0)
    render_all(spool, moved.find(spool.sources), out)
