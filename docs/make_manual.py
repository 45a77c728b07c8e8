"""Write man/*.1 and docs/commands.md from the commands themselves. A test fails when they are out of date."""

import inspect
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from typer.main import get_command

from ccrtools.cli import app_of

ROOT = Path(__file__).parent.parent
STATUSES = "0, all done; 1, some input failed and the rest was done; 2, the command could not start or go on."


@dataclass(frozen=True)
class Page:
    words: list[str]
    usage: str
    paragraphs: list[str]
    example: str
    options: list[tuple[str, str]]
    commands: list[tuple[str, str]]


def pages(command: Any, words: list[str]) -> Iterator[Page]:
    context = command.context_class(command, info_name=" ".join(words))
    text, _, example = inspect.cleandoc(command.help).partition("Example: ")
    options = [record for parameter in command.params if (record := parameter.get_help_record(context))]
    children = getattr(command, "commands", {})
    listed = [(name, child.help.split(". ")[0].splitlines()[0].rstrip(".") + ".") for name, child in children.items()]
    paragraphs = [" ".join(paragraph.split()) for paragraph in text.strip().split("\n\n")]
    yield Page(words, " ".join(command.collect_usage_pieces(context)), paragraphs, example.strip(), options, listed)
    for name, child in children.items():
        yield from pages(child, [*words, name])


def man_page(page: Page) -> str:
    def roff(text: str) -> str:
        return "\\&" + text.replace("\\", "\\e").replace("-", "\\-")

    name = "-".join(page.words)
    lines = [f'.TH {name.upper()} 1 "" ccrtools "ccrtools manual"', ".SH NAME"]
    lines += [roff(f"{name} - {page.paragraphs[0].split('. ')[0].rstrip('.')}")]
    lines += [".SH SYNOPSIS", f".B {roff(' '.join(page.words))}", roff(page.usage), ".SH DESCRIPTION"]
    lines += ["\n.PP\n".join(map(roff, page.paragraphs))]
    for heading, entries in (("COMMANDS", page.commands), ("OPTIONS", page.options)):
        lines += [f".SH {heading}"] * bool(entries)
        lines += [f".TP\n.B {roff(term)}\n{roff(meaning)}" for term, meaning in entries]
    lines += [".SH EXAMPLE", ".nf", roff(page.example), ".fi", ".SH EXIT STATUS", roff(STATUSES)]
    return "\n".join(lines) + "\n"


def reference(all_pages: list[Page]) -> str:
    def row(term: str, meaning: str) -> str:
        return "| " + " | ".join(cell.replace("|", "\\|") for cell in (f"`{term}`", meaning)) + " |"

    commands = [page for page in all_pages if not page.commands]
    every = [option for page in commands for option in page.options]
    shared = [option for option in dict.fromkeys(every) if every.count(option) > 1]
    lines = ["# Commands", "", "Made from the commands by `docs/make_manual.py`.", "", f"Exit status: {STATUSES}"]
    for page in commands:
        lines += ["", f"## {' '.join(page.words[1:])}", "", "\n\n".join(page.paragraphs), "", f"    {page.example}"]
        if own := [row(*option) for option in page.options if option not in shared]:
            lines += ["", "| option | meaning |", "| --- | --- |", *own]
        common = [f"`{term.split(', ')[-1].split()[0]}`" for term, meaning in page.options if (term, meaning) in shared]
        lines += ["", f"Also takes {', '.join(common)}."]
    lines += [
        "",
        "## Shared options",
        "",
        "| option | meaning |",
        "| --- | --- |",
        *(row(*option) for option in shared),
    ]
    return "\n".join(lines) + "\n"


def manual() -> dict[Path, str]:
    all_pages = list(pages(get_command(app_of()), ["ccrtools"]))
    files = {ROOT / "man" / f"{'-'.join(page.words)}.1": man_page(page) for page in all_pages}
    return files | {ROOT / "docs/commands.md": reference(all_pages)}


if __name__ == "__main__":
    for path, text in manual().items():
        path.write_text(text, encoding="utf-8")
