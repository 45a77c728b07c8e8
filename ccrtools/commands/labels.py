from pathlib import Path
from typing import Annotated, Literal

from typer import Argument, Option

from ccrtools import console
from ccrtools.commands.label_options import Labelling
from ccrtools.commands.options import OutFile
from ccrtools.errors import SetupError


def labels(
    files: Annotated[list[Path], Argument(metavar="FILE...", help="Files or folders of labels, of any format.")],
    labelling: Labelling,
    table: Annotated[
        Literal["tags", "boxes"] | None,
        Option(help="The table to write. By default tags, unless the files hold only boxes."),
    ] = None,
    check: Annotated[bool, Option("--check", help="Report what the tags hold, and what looks wrong, instead.")] = False,
    out: OutFile = None,
) -> None:
    """Turn your own annotation files into the label table, or check them.

    Reads CSV, TSV and xlsx tables, VIA 2 and 3, BORIS, CVAT, COCO, Pascal VOC, YOLO, Camtrap DP and corrections.

    Example: ccrtools labels via_project.json --videos footage/ --out tags.csv
    """
    from ccrtools.files import check_not_an_input
    from ccrtools.labels.check import report_on
    from ccrtools.outputs.label_table import write_box_table, write_label_table
    from ccrtools.outputs.tables import write_output

    if check and table:
        raise SetupError("--check writes a report, not a table. Leave out --table.")
    given = labelling.read(files, wants_boxes=table == "boxes", keeps_going=True)
    check_not_an_input(out, given.paths)
    if check:
        report = report_on(given.tags(as_spelt=True))
        lines = [*report.figures(), *(list(report.problems()) or ["No problems found."])]
        write_output((f"{line}\n".encode() for line in lines), out)
        if report.faults:
            console.fail(f"{sum(map(len, report.faults.values()))} to put right: see the report.")
    elif table == "boxes" or (table is None and given.are_boxes):
        write_box_table(given.boxes(), out)
    else:
        listed = given.tags()
        if any(tags.absences for tags in listed):
            console.warn("the table cannot say that a name was rejected. To teach that, give `train` the corrections.")
        write_label_table(listed, out)
