from datetime import datetime

import pytest

from ccrtools.errors import SetupError
from ccrtools.labels.dates import offset_in, period_in
from ccrtools.labels.roster import read_roster


@pytest.mark.parametrize(
    "text",
    [
        "2024-03-31 14:05",
        "2024-03-31T14:05:00Z",
        "2024-03-31T14:05:00.000+02:00",
        "2024-03-31 14:05:00 CEST",
        "2024:03:31 14:05:00",
        "2024/3/31 2:05 PM",
        "31/03/2024 14:05",
        "3/31/24 2:05:00 p.m.",
        "31.03.2024, 14:05",
        "31-Mar-24 14:05",
        "Sunday, March 31st, 2024 at 2:05pm",
        "31 march 2024 14h05",
        "20240331_140500",
    ],
)
def test_a_time_reads_the_same_however_it_is_typed(text):
    assert period_in(text) == (datetime(2024, 3, 31, 14, 5),) * 2


@pytest.mark.parametrize(
    ("text", "start", "end"),
    [
        ("2012", (2012, 1, 1), (2013, 1, 1)),
        ("2012-12", (2012, 12, 1), (2013, 1, 1)),
        ("Sept 2012", (2012, 9, 1), (2012, 10, 1)),
        ("29/2/2012", (2012, 2, 29), (2012, 3, 1)),
        ("05/05/58", (1958, 5, 5), (1958, 5, 6)),
    ],
)
def test_a_year_month_or_day_stands_for_all_of_it(text, start, end):
    assert period_in(text) == (datetime(*start), datetime(*end))


@pytest.mark.parametrize(
    "text", ["45382", "2024-02-30", "24-03-31", "14:05", "2024 14:05", "2024-03-31 25:00", "Ma 2024", "0024-03-31"]
)
def test_what_is_no_date_is_refused(text):
    with pytest.raises(ValueError, match="is not a date"):
        period_in(text)


@pytest.mark.parametrize(
    ("text", "seconds"),
    [
        ("-3600", -3600),
        ("-1:00:00", -3600),
        ("−1.5 h", -5400),
        ("+1h 30m", 5400),
        ("365 days, 0:00:05", 365 * 86400 + 5),
        ("0", 0),
    ],
)
def test_a_clock_offset_has_a_sign_and_units(text, seconds):
    assert offset_in(text) == seconds


@pytest.mark.parametrize("text", ["1:30", "-3.600", "1 month", "--5", "1h slow", "999999999999d"])
def test_a_doubtful_clock_offset_is_refused(text):
    with pytest.raises(ValueError):
        offset_in(text)


def roster_of(tmp_path, *rows):
    (tmp_path / "roster.csv").write_text("\n".join(["individual,from,to", *rows]), encoding="utf-8")
    return read_roster(tmp_path / "roster.csv")


def test_day_and_month_are_never_guessed(tmp_path):
    with pytest.raises(SetupError, match=r"line 2: from \(01/02/2024\) could have the day or the month first"):
        roster_of(tmp_path, "Ash,01/02/2024,")
    with pytest.raises(SetupError, match="different orders"):
        roster_of(tmp_path, "Ash,13/02/2024,02/14/2025")


@pytest.mark.parametrize(("other", "start"), [("13/02/2025", (2024, 2, 1)), ("02/13/2025", (2024, 1, 2))])
def test_another_date_in_the_table_settles_the_order(tmp_path, other, start):
    roster = roster_of(tmp_path, "Ash,01/02/2024,", f"Elm,,{other}")
    assert roster.stays_of("Ash")[0].start == datetime(*start)


def test_the_roster_includes_both_dates_and_allows_a_return(tmp_path):
    roster = roster_of(tmp_path, "ash,2005,2010-06-30 00:00:00", "Ash,2012,alive", "NA,NA,2009", "'=Flo,2010-07-01,")
    names = ["Ash", "NA", "=Flo", "Unlisted"]
    assert roster.possible(names, datetime(2009, 12, 31, 23, 59)) == ["Ash", "NA", "Unlisted"]
    assert roster.possible(names, datetime(2010, 6, 30, 23, 59)) == ["Ash", "Unlisted"]
    assert roster.possible(names, datetime(2010, 7, 1)) == ["=Flo", "Unlisted"]
    assert roster.possible(names, datetime(2011, 1, 1), datetime(2012, 1, 1)) == ["Ash", "=Flo", "Unlisted"]


def test_a_stay_that_ends_before_it_begins_is_refused(tmp_path):
    with pytest.raises(SetupError, match=r"line 2: to \(2009\) is not after from \(2010\)"):
        roster_of(tmp_path, "Ash,2010,2009")
