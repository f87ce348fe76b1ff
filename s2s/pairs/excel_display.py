"""The text that Excel shows for a cell: a workbook stores 007 as the number 7 and the format 000."""

import locale
import operator
import re
from datetime import date, datetime, time, timedelta
from decimal import ROUND_HALF_UP, Context, Decimal
from functools import lru_cache
from typing import Any

_LITERAL = r'"[^"]*"|\[[^\]]*\]|[\\_*].'
_SECTION = re.compile(rf"(?:^|;)((?:{_LITERAL}|[^;])*)")
_DATE_PART = re.compile(rf"{_LITERAL}|AM/PM|a{{3,4}}|y+|m+|d+|h+|s+|\.0+|.", re.IGNORECASE)
_NUMBER_PART = re.compile(rf"{_LITERAL}|General|E[+-]0+|.", re.IGNORECASE)
_CONDITION = re.compile(r"\[(<=|>=|<>|<|>|=)(-?\d+\.?\d*)\]")
_COMPARE = {"<": operator.lt, "<=": operator.le, ">": operator.gt, ">=": operator.ge}
_COMPARE |= {"=": operator.eq, "<>": operator.ne}
_SLOTS = ("0", "#", "?")
# Excel's codes for what is spelt in a language, and Babel's.
_NAMES = {"mmm": "MMM", "mmmm": "MMMM", "mmmmm": "MMMMM", "ddd": "EEE", "dddd": "EEEE", "am/pm": "a"}
_NAMES |= {"aaa": "EEE", "aaaa": "EEEE", "y": "yy", "yy": "yy", "yyy": "yyyy", "yyyy": "yyyy"}
_PRECISE = Context(prec=400, rounding=ROUND_HALF_UP)  # room for the largest float


def as_shown(value: object, number_format: str) -> str:
    match value:
        case bool():
            return str(value).upper()
        case int() | float():
            return _number(value, number_format).strip()
        case datetime():
            return _date(value, number_format)
        case date():
            return _date(datetime.combine(value, time()), number_format)
        case time():
            return _date(datetime.combine(date(1900, 1, 1), value), number_format)
        case timedelta():
            minutes, seconds = divmod(round(value.total_seconds()), 60)
            return f"{minutes // 60}:{minutes % 60:02}" + (f":{seconds:02}" if "s" in number_format else "")
    return str(value).replace("_x000D_", " ").strip()  # how Excel stores a carriage return


def has_era(number_format: str) -> bool:
    """Whether years are counted in another calendar, such as Japan's or Thailand's."""
    return bool(re.search(r"(?i)\[\$-[0-9a-f]{5,}\]", number_format)) or not {"g", "e", "b"}.isdisjoint(
        _DATE_PART.findall(number_format.lower().split(";")[0])
    )


def _literal(part: str) -> str:
    if part.startswith("[$"):  # a currency sign and a locale, as in [$€-407]
        return part[2:-1].split("-")[0]
    if len(part) > 1 and part[0] in "[_*":  # colours and padding
        return ""
    return part.strip('"').removeprefix("\\")


@lru_cache(maxsize=64)
def _language(number_format: str) -> Any:
    """That of a tag such as [$-407] or [$-de-DE], and otherwise English."""
    from babel import Locale, UnknownLocaleError

    tag = re.search(r"\[\$[^\]-]*-(?:([0-9A-Fa-f]{1,4})\]|([a-z]{2,3})\b)", number_format)
    name = tag and (tag[2] or locale.windows_locale.get(int(tag[1], 16)))
    try:
        return Locale.parse(name or "en")
    except UnknownLocaleError, ValueError:
        return Locale("en")


def _date(moment: datetime, number_format: str) -> str:
    from babel.dates import DateTimeFormat

    parts = _DATE_PART.findall(_SECTION.findall(number_format)[0])
    hour = (moment.hour % 12 or 12) if "am/pm" in number_format.lower() else moment.hour
    numbers = {"d": moment.day, "m": moment.month, "h": hour, "s": moment.second}
    names = DateTimeFormat(moment, _language(number_format))
    has_day = any(part.lower() in ("d", "dd") for part in parts)
    shown = []
    previous = ""
    for index, part in enumerate(parts):
        code = part.lower()
        if code in _NAMES:  # some languages inflect a month beside a day; L is the plain form
            shown.append(names[_NAMES[code] if has_day else _NAMES[code].replace("M", "L")])
        elif code[0] in numbers:
            # "m" means minutes after hours or before seconds, and otherwise the month.
            before_seconds = "".join(parts[index + 1 : index + 3]).lower().startswith(":s")
            is_minute = code[0] == "m" and (previous == "h" or before_seconds)
            shown.append(f"{moment.minute if is_minute else numbers[code[0]]:0{min(len(code), 2)}}")
            previous = code[0]
        elif code.startswith(".0"):
            shown.append(f".{moment.microsecond:06}"[: len(code)])
        else:
            shown.append(_literal(part))
    return "".join(shown).strip()


def _section(value: float, number_format: str) -> tuple[str, str]:
    """The part of a format that applies, and the sign to add. A part for negative numbers has its own."""
    sections, sign = _SECTION.findall(number_format)[:3], "-" * (value < 0)
    if _CONDITION.search(number_format):
        for section in sections:
            condition = _CONDITION.search(section)
            if not condition or _COMPARE[condition[1]](value, float(condition[2])):
                return section, sign * ("-" not in section)
        return "General", sign
    index = 1 if value < 0 else 2 if value == 0 else 0
    return (
        (sections[index], "") if index < len(sections) and "@" not in sections[index] else (sections[0], sign)
    )


def _number(value: float, number_format: str) -> str:
    plain = f"{abs(value):.15g}".upper() if isinstance(value, float) else str(abs(value))
    section, sign = _section(value, number_format)
    parts = _NUMBER_PART.findall(section)
    if not parts or ("/" in parts and "?" in parts):  # hidden, or a fraction
        return "-" * (value < 0) + plain
    if not any(part in _SLOTS for part in parts):
        return sign + "".join(plain if part.lower() in ("general", "@") else _literal(part) for part in parts)
    return sign + _digits(Decimal(plain) * 100 ** parts.count("%"), parts)


def _digits(amount: Decimal, parts: list[str]) -> str:
    """Fill a pattern such as 000, #,##0.00, 0.0E+00, 0.0,,"M" or (###) ###-####."""
    slots = [index for index, part in enumerate(parts) if part in _SLOTS]
    point = parts.index(".") if "." in parts else slots[-1] + 1
    whole_slots, fraction_slots = [i for i in slots if i < point], [i for i in slots if i > point]
    shown = ["" if part in (*_SLOTS, ",") else _literal(part) for part in parts]
    for index, part in enumerate(parts):
        if part == "," and index > max(whole_slots, default=0):  # after the digits, a comma means thousands
            amount /= 1000
        elif part[:2].upper() in ("E+", "E-"):
            mantissa, exponent = f"{amount:.{len(fraction_slots)}E}".split("E") if amount else ("0", "0")
            amount, shown[index] = Decimal(mantissa), f"E{int(exponent):+0{len(part) - 1}}"
    rounded = amount.quantize(Decimal(10) ** -len(fraction_slots), context=_PRECISE)
    whole, _, fraction = f"{rounded:f}".partition(".")
    whole = whole.lstrip("0").zfill(len("".join(parts[index] for index in whole_slots).lstrip("#?")))
    if whole and whole_slots and "," in parts[whole_slots[0] : whole_slots[-1]]:
        whole = f"{int(whole):,}"
    fraction = fraction.rstrip("0").ljust(sum(parts[index] == "0" for index in fraction_slots), "0")

    for index, digit in zip(fraction_slots, fraction, strict=False):
        shown[index] = digit
    if "." in parts and not fraction:
        shown[point] = ""
    for index in reversed(whole_slots[1:]):
        whole, shown[index] = whole[:-1], whole[-1:]
    first = whole_slots[0] if whole_slots else point
    shown[first] = whole + shown[first]
    return "".join(shown)
