from dataclasses import replace
from pathlib import Path
from typing import Annotated

from typer import Option

from ccrtools import console
from ccrtools.commands.options import DEFAULT_MODELS, Decode, Models, Videos
from ccrtools.commands.result_options import Joining, Results
from ccrtools.errors import SetupError
from ccrtools.files import check_unused
from ccrtools.records import NO_RESULTS

MOST_STRETCHES = 10_000


def review(
    results: Results,
    joining: Joining,
    decode: Decode,
    out: Annotated[
        Path | None, Option(metavar="DIR", help="The new or empty folder to make. By default review, or audit.")
    ] = None,
    audit: Annotated[
        int | None,
        Option(
            min=1, max=MOST_STRETCHES, metavar="N", help="Ask who is in N random stretches, with predictions hidden."
        ),
    ] = None,
    seed: Annotated[int, Option(min=0, metavar="N", help="The same seed draws the same stretches.")] = 0,
    photos: Annotated[
        Path | None, Option(metavar="DIR", help="Reference photos, a folder for each name. By default the gallery's.")
    ] = None,
    models: Models = DEFAULT_MODELS,
    videos: Videos = None,
) -> None:
    """Make a folder that opens in a browser, in which to check and correct the results, least certain first.

    Give the file that it saves to any results command as --corrections, or to `train`.
    The answers that an audit saves go to `eval-ap --labels`, for precision and recall to publish.

    Example: ccrtools review names.jsonl --out review/
    """
    from ccrtools.analysis.audit import draw_stretches
    from ccrtools.analysis.spool import Spool
    from ccrtools.labels.moved import Moved
    from ccrtools.outputs.audit_page import write_audit
    from ccrtools.outputs.references import References
    from ccrtools.outputs.review_page import write_review

    check_unused(out := out or Path("audit" if audit else "review"))
    moved, references, spool = Moved(videos), References(models, photos), Spool()
    passing = spool.noting if audit else spool.keeping
    sources = list(joining.bouts([replace(given, records=passing(given.records)) for given in results.files()]))
    if not any(source.covered for source in sources):
        raise SetupError(NO_RESULTS)
    places = moved.find(source.source for source in sources)
    if audit:
        stretches, out_of = draw_stretches(sources, audit, seed)
        if out_of < audit:
            console.note(f"the results have only {out_of} stretches, so all are in the audit.")
        write_audit(out, stretches, out_of, places, references, spool.names)
    else:
        earlier = results.corrector.corrections if results.corrector else []
        write_review(out, sources, spool, places, references, earlier, decode.reading())
