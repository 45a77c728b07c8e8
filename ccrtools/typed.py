"""Numbers and times as people type them. A ValueError's text goes after the value in a message."""

import re

USUAL = re.compile(r"\d{1,12}(?:\.\d+)?")  # nearly every cell, so it is tried first
CLOCK = re.compile(r"(?:(\d{1,4}):)?(\d{1,6}):([0-5]?\d(?:[.,]\d+)?)(?: ?([ap])m)?")
UNITS = re.compile(r"(?:(\d{1,4}) ?h ?)?(?:(\d{1,6}) ?m(?:in)? ?)?(?:([\d.,]+) ?s(?:ecs?|econds?)?)?")
GROUPED = re.compile(r"\d{1,3}([ ,']\d{3})+\.\d+|\d{1,3}([ .']\d{3})+,\d+|\d{1,3}([ ']\d{3})+")
PLAIN = re.compile(r"[-+]?(\d{1,12}([.,]\d*)?|[.,]\d+)([eE][-+]?\d{1,2})?")
RUNNABLE = re.compile(r"'*\s*[-=+@\t\r＝＋－＠]")


def number_in(text: str, expects_decimal_comma: bool = False) -> float:
    if USUAL.fullmatch(text):
        return float(text)
    if re.fullmatch(r"[1-9]\d{0,2},\d{3}", text) and not expects_decimal_comma:
        raise ValueError("could be thousands or decimals. Write it with a decimal point, or with no comma.")
    if GROUPED.fullmatch(text):
        text = re.sub(r"[ ']|[.,](?=.*[.,])", "", text)
    if not PLAIN.fullmatch(text):
        raise ValueError("is not a number. Correct it.")
    return float(text.replace(",", "."))


def seconds_in(text: str, expects_decimal_comma: bool = False) -> float:
    """From 62.5, 1:02.5, 0:01:02.5 or 1m 2.5s."""
    if USUAL.fullmatch(text):
        return float(text)
    text = text.casefold()
    if (clock := CLOCK.fullmatch(text)) and (int(clock[2]) < 60 if clock[1] else not clock[4]):
        hours = int(clock[1] or 0)
        hours = hours % 12 + 12 * (clock[4] == "p") if clock[4] else hours  # spreadsheets show 0:01:05 as 12:01:05 AM
        return hours * 3600 + int(clock[2]) * 60 + float(clock[3].replace(",", "."))
    if text and (units := UNITS.fullmatch(text)):
        return int(units[1] or 0) * 3600 + int(units[2] or 0) * 60 + number_in(units[3] or "0", expects_decimal_comma)
    if not (GROUPED.fullmatch(text) or PLAIN.fullmatch(text)) or text.startswith("-"):
        raise ValueError("is not a time in a video. Write seconds, or 1:02:03.5.")
    return number_in(text, expects_decimal_comma)


def as_cell(text: str) -> str:
    """Text that a spreadsheet would run gets an apostrophe first, and so does text that looks as if it had got one."""
    return f"'{text}" if RUNNABLE.match(text) else text


def from_cell(cell: str) -> str:
    return cell[1:] if cell.startswith("'") and RUNNABLE.match(cell) else cell
