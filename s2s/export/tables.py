"""Tables as CSV that Excel opens correctly."""

import csv
import io
import re
from collections.abc import Iterable, Sequence
from functools import cache

from s2s.experiments.evaluation import Evaluation
from s2s.runs.run import Run

_FORMULA = re.compile(r"\s*[=+\-@＝＋－＠]|[\t\r]")
_UNCHANGED_NUMBER = re.compile(r"0|[1-9][0-9]{0,10}")
_OTHER_VALUE = re.compile(r"(?i)true|false|[0-9.]+e[+-]?[0-9]+")
_WORD = re.compile(r"[^\W\d_]+")
_FIGURES = re.compile(r"[-/.:,\s%$€£¥₩()]*\d[-/.:,\s%$€£¥₩()\d]*")
_LANGUAGES = ("en", "de", "fr", "es", "it", "pt", "nl", "pl", "ru", "tr")


@cache
def _date_words() -> frozenset[str]:
    from babel.dates import get_day_names, get_month_names

    names = [
        name
        for language in _LANGUAGES
        for width in ("wide", "abbreviated")
        for context in ("format", "stand-alone")
        for name in get_month_names(width, context, language).values()
    ]
    names += [
        *get_day_names("wide", locale="en").values(),
        *get_day_names("abbreviated", locale="en").values(),
    ]
    return frozenset(
        _WORD.findall(f"{' '.join(names)} sept mrz de am pm t 년 월 일 시 분 초 오전 오후 年 月 日".lower())
    )


def _would_change(text: str) -> bool:
    """Whether a spreadsheet would run this as a formula, or turn it into a date or another number."""
    if _FORMULA.match(text) or _OTHER_VALUE.fullmatch(text):
        return True
    return (
        bool(_FIGURES.fullmatch(_WORD.sub("", text)))
        and not _UNCHANGED_NUMBER.fullmatch(text)
        and all(word in _date_words() for word in _WORD.findall(text.lower()))
    )


def to_csv(rows: Iterable[Sequence[object]]) -> bytes:
    """With a byte-order mark, without which Excel misreads UTF-8. An apostrophe keeps risky text as text."""
    file = io.StringIO()
    csv.writer(file, quoting=csv.QUOTE_NONNUMERIC).writerows(
        [f"'{cell}" if isinstance(cell, str) and _would_change(cell) else cell for cell in row]
        for row in rows
    )
    return file.getvalue().encode("utf-8-sig")


def history_rows(runs: Sequence[tuple[str, Run]]) -> list[Sequence[object]]:
    rows = [{"run": name, "seed": run.settings.seed} | row for name, run in runs for row in run.history]
    names = list({name: None for row in rows for name in row}) or ["run", "seed", "step", "epoch"]
    return [names, *([row.get(name, "") for name in names] for row in rows)]


def prediction_rows(results: Sequence[tuple[str, Evaluation]]) -> list[Sequence[object]]:
    rows: list[Sequence[object]] = [
        ("run", results[0][1].grouped_by, "input", "expected", "predicted", "right")
    ]
    for name, result in results:
        for group in result.groups:
            rows += [(name, group.label, r.source, r.expected, r.predicted, int(r.right)) for r in group.rows]
    return rows
