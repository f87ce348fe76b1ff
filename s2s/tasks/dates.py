"""Rewrite a date as year-month-day.

>>> Dates().solve(Dates().parse("Saturday, 2 January 2027"))
'2027-01-02'
>>> Dates().solve("2027/1/2")
'2027-01-02'
>>> Dates().parse("01/02/2027")
Traceback (most recent call last):
s2s.errors.Refusal: '01/02/2027' is ambiguous, since the day or the month may come first: name the month, or put the year first.
"""  # noqa: E501

import re
import string
from datetime import date
from random import Random
from types import MappingProxyType

from s2s.errors import Refusal
from s2s.tasks.base import DIGITS, Task, quoted, tidy

# Spelled out here, because the standard library's names follow the machine's locale.
MONTHS = (
    *("january", "february", "march", "april", "may", "june"),
    *("july", "august", "september", "october", "november", "december"),
)
WEEKDAYS = ("monday", "tuesday", "wednesday", "thursday", "friday", "saturday", "sunday")
FIRST, LAST = date(1950, 1, 1), date(2049, 12, 31)
# The month is named or the year comes first, and the year has four digits, so no form is ambiguous.
FORMS = (
    "{day} {month} {year}",
    "{day} {mon} {year}",
    "{nth} of {month} {year}",
    "{month} {day}, {year}",
    "{month} {nth}, {year}",
    "{mon} {day} {year}",
    "{weekday}, {day} {month} {year}",
    "{weekday}, {month} {day}, {year}",
    "{year}/{number}/{day}",
    "{year}.{number:02}.{day:02}",
)


class Dates(Task):
    name = "dates"
    summary = "Rewrite a date: Saturday, 2 January 2027 → 2027-01-02."
    example = "2 January 2027"
    source_symbols = (*DIGITS, *string.ascii_lowercase, *" ,./-")
    target_symbols = (*DIGITS, "-")
    grouped_by = "written form"
    defaults = MappingProxyType({"hidden": 64, "examples": 10_000, "epochs": 8, "learning_rate": 0.01})

    def sample(self, rng: Random, length: int) -> str:
        day = date.fromordinal(rng.randint(FIRST.toordinal(), LAST.toordinal()))
        return _write(day, rng.choice(FORMS))

    def solve(self, source: str) -> str:
        return _read(source).isoformat()

    def key(self, source: str) -> str:
        return self.solve(source)  # a held-out day was not trained on in any form

    def group(self, source: str) -> str:
        day = _read(source)
        form = next((form for form in FORMS if _write(day, form) == source), None)
        return _write(date(2027, 1, 2), form) if form else "another form"

    def parse(self, typed: str) -> str:
        source = tidy(typed, self.example).lower()
        if stray := next((c for c in source if c not in self.source_symbols), None):
            raise Refusal(f"{quoted(stray)} is not part of a date: type something like {self.example}.")
        if len(source) > 60:
            raise Refusal(f"The input is too long for a date: type something like {self.example}.")
        _read(source)
        return source


def _write(day: date, form: str) -> str:
    suffix = "th" if 4 <= day.day <= 20 else {1: "st", 2: "nd", 3: "rd"}.get(day.day % 10, "th")
    month = MONTHS[day.month - 1]
    return form.format(
        day=day.day,
        nth=f"{day.day}{suffix}",
        month=month,
        mon=month[:3],
        number=day.month,
        year=day.year,
        weekday=WEEKDAYS[day.weekday()],
    )


def _read(source: str) -> date:
    numbers = re.findall("[0-9]+", source)
    words = re.findall("[a-z]{3,}", source)
    months = [n for word in words for n, month in enumerate(MONTHS, 1) if month.startswith(word)]
    sizes = [len(number) for number in numbers]
    if len(months) == 1 and sorted(sizes) in ([1, 4], [2, 4]):
        day, year = sorted(numbers, key=len)
        parts = int(year), months[0], int(day)
    elif not months and len(numbers) == 3 and sizes[0] == 4 and max(sizes[1:]) <= 2:
        parts = int(numbers[0]), int(numbers[1]), int(numbers[2])
    elif not months and len(numbers) == 3 and max(sizes[:2]) <= 2:
        raise Refusal(
            f"{quoted(source)} is ambiguous, since the day or the month may come first: "
            "name the month, or put the year first."
        )
    else:
        raise Refusal(f"{quoted(source)} is not a day, a month and a four-digit year, as in 2 January 2027.")
    try:
        return date(*parts)
    except ValueError:
        raise Refusal(f"{quoted(source)} is not a day in the calendar.") from None
