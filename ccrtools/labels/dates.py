"""Dates, and corrections to a clock, as people type them in a table. All are local times, with no time zone."""

import re
from collections.abc import Iterable, Sequence
from datetime import date, datetime, timedelta
from typing import NamedTuple

from ccrtools.labels.sheet import Row
from ccrtools.typed import number_in

MONTHS = "january february march april may june july august september october november december".split()  # noqa: SIM905
BLANKS = ("", "na", "n/a", "nan", "nat", "null", "none", "-", "?", "unknown")
FIRST_YEAR, LAST_YEAR, LONGEST = 1900, 2200, 80
DAY, SECOND = timedelta(days=1), timedelta(seconds=1)
EXAMPLE = "Write it as 2024-03-31, or 2024-03-31 14:05:00."

WEEKDAY = re.compile(r"^(mon|tue|wed|thu|fri|sat|sun)[a-z]*\.?,? ")
TIME_OF_DAY = re.compile(
    r"(?:,? (?:at )?|(?<=\d)[t_])(?P<hour>\d\d?)[:h](?P<minute>\d\d)(?::(?P<second>\d\d(?:[.,]\d+)?))?"
    r"(?: ?(?P<half>[ap])\.?m\.?)?(?: ?(?P<utc>z|utc|gmt)?(?:[a-z]{2,3}t)?(?:(?P<zone>[-+]\d\d?)(?::?\d\d)?)?)$"
)
COMPACT = re.compile(r"^(\d{4})(\d\d)(\d\d)(?:[t_ -]?(\d\d)(\d\d)(\d\d)z?)?$")
EITHER_ORDER = re.compile(r"(\d\d?)(?:[-/.] ?(\d\d?)[-/.] ?(\d{4})|[/.](\d\d?)[/.](\d\d))")
LAYOUTS = [
    re.compile(layout)
    for layout in (
        r"(?P<year>\d{4})(?:[-/.: ](?P<month>\d\d?|[a-z]+)(?:[-/.: ](?P<day>\d\d?))?)?",
        r"(?P<day>\d\d?)(?:st|nd|rd|th|\.)?[-/ ]?(?P<month>[a-z]+)\.?,?[-/ ]?(?P<year>\d{4}|\d\d)",
        r"(?P<month>[a-z]+)\.?[- ](?P<day>\d\d?)(?:st|nd|rd|th)?,?[- ](?P<year>\d{4})",
        r"(?P<month>[a-z]+|\d\d?)[-/. ]+(?P<year>\d{4})",
    )
]
POINTED_THOUSANDS = re.compile(r"-?[1-9]\d{0,2}\.\d{3}")
UNIT_SECONDS = {"d": 86400, "h": 3600, "m": 60, "s": 1}
AMOUNT = re.compile(r"([\d.,]*\d) ?(d(?:ays?)?|h(?:ours?|rs?)?|m(?:ins?|inutes?)?|s(?:ecs?|econds?)?),? ?")


class Period(NamedTuple):
    """What a typed date stands for: a year, month or day up to `end`, or a moment, whose `end` is its `start`."""

    start: datetime
    end: datetime

    @property
    def is_moment(self) -> bool:
        return self.start == self.end


ALWAYS = Period(datetime.min, datetime.max)


def is_blank(cell: str) -> bool:
    return cell.casefold() in BLANKS


class Dates:
    """Reads the dates of one table, where a single 31/01/2024 settles what 01/02/2024 means."""

    def __init__(self, rows: Iterable[Row], columns: Sequence[str]) -> None:
        self.day_first: bool | None = None
        settled_by, zones = "", dict[int, str]()
        for row, cell in ((row, row.cells.get(column, "")) for row in rows for column in columns):
            day, clock = _day_and_time(cell)
            if clock and (clock["zone"] or clock["utc"]):
                zones[int(clock["zone"] or 0)] = cell
                if max(zones) - min(zones) > 1:  # more than summer time accounts for
                    rivals = f"{zones[min(zones)]} and {zones[max(zones)]}"
                    raise row.error(f"{rivals} are in different time zones. Give every time as local time.")
            if numbers := EITHER_ORDER.fullmatch(day):
                first, second = int(numbers[1]), int(numbers[2] or numbers[4])
                if (first > 12) != (second > 12):
                    if self.day_first == (second > 12):
                        raise row.error(f"{cell} and {settled_by} have day and month in different orders. {EXAMPLE}")
                    self.day_first, settled_by = first > 12, cell

    def period(self, row: Row, column: str) -> Period | None:
        """None for an empty cell."""
        if is_blank(cell := row.cells.get(column, "")):
            return None
        try:
            return period_in(cell, self.day_first)
        except ValueError as error:
            raise row.error(f"{column} ({cell}) {error}") from error


def period_in(text: str, day_first: bool | None = None) -> Period:
    """A ValueError's text goes after the value in a message."""
    day_text, clock = _day_and_time(text)
    fields = _fields(day_text, day_first)
    try:
        period = _calendar_period(**fields)
        if clock is None:
            return period
        hour = int(clock["hour"])
        if clock["half"] and hour <= 12:
            hour = hour % 12 + 12 * (clock["half"] == "p")
        minute, second = int(clock["minute"]), float((clock["second"] or "0").replace(",", "."))
        if not fields.get("day") or max(minute, second) >= 60 or (hour, minute, second) > (24, 0, 0):
            raise ValueError
    except (TypeError, ValueError):
        raise ValueError(f"is not a date. {EXAMPLE}") from None
    moment = period.start + timedelta(hours=hour, minutes=minute, seconds=second)
    return Period(moment, moment)


def _day_and_time(text: str) -> tuple[str, re.Match[str] | None]:
    text = WEEKDAY.sub("", " ".join(text[:LONGEST].casefold().lstrip("'").split()))
    if compact := COMPACT.match(text):
        text = compact.expand(r"\1-\2-\3 \4:\5:\6" if compact[4] else r"\1-\2-\3")
    clock = TIME_OF_DAY.search(text)
    return (text[: clock.start()], clock) if clock else (text, None)


def _fields(text: str, day_first: bool | None) -> dict[str, str]:
    if numbers := EITHER_ORDER.fullmatch(text):
        first, second, year = filter(None, numbers.groups())
        if day_first is None and int(first) != int(second) and max(int(first), int(second)) <= 12:
            raise ValueError(f"could have the day or the month first, and no other date settles it. {EXAMPLE}")
        day, month = (first, second) if day_first or int(first) > 12 else (second, first)
        return {"year": year, "month": month, "day": day}
    return next((found.groupdict() for layout in LAYOUTS if (found := layout.fullmatch(text))), {})


def _calendar_period(year: str, month: str | None = None, day: str | None = None) -> Period:
    number = int(year)
    if len(year) == 2:
        number += 2000 if 2000 + number <= date.today().year + 5 else 1900
    if not FIRST_YEAR <= number < LAST_YEAR:
        raise ValueError
    if month is None:
        return Period(datetime(number, 1, 1), datetime(number + 1, 1, 1))
    place = int(month) if month.isdigit() else [len(month) > 2 and m.startswith(month) for m in MONTHS].index(True) + 1
    start = datetime(number, place, int(day or 1))
    return Period(start, start + DAY if day else datetime(number + place // 12, place % 12 + 1, 1))


def offset_in(text: str, expects_decimal_comma: bool = False) -> float:
    """Signed seconds, from -3600, -1:00:00, -1h or 365 days 2 h."""
    text = text[: LONGEST + 1].casefold().replace("−", "-").replace("–", "-")
    sign, text = (-1 if text.startswith("-") else 1), re.sub(r"^[-+] ?", "", text)
    if re.fullmatch(r"\d+:\d\d", text):
        raise ValueError("could be hours and minutes, or minutes and seconds. Write it as 1:30:00, or 1h 30m.")
    if POINTED_THOUSANDS.fullmatch(text):
        raise ValueError("could be thousands or decimals. Write whole seconds, or 1:00:00.")
    text = re.sub(r"(\d+):([0-5]\d):([0-5]\d(?:[.,]\d+)?)$", r"\1h \2m \3s", text)
    if len(text) > LONGEST or not re.fullmatch(rf"({AMOUNT.pattern})+|\d[\d.,' ]*(e\+?\d\d?)?", text):
        raise ValueError("is not a length of time. Write seconds, -1:00:00, -1h or 365d.")
    amounts = AMOUNT.findall(text) or [(text, "s")]
    seconds = sum(number_in(amount, expects_decimal_comma) * UNIT_SECONDS[unit[0]] for amount, unit in amounts)
    if seconds > 100 * 366 * UNIT_SECONDS["d"]:
        raise ValueError("is over a hundred years. Correct it.")
    return sign * seconds
