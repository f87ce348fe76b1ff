"""The text that Excel shows for a cell: a workbook stores 007 as the number 7 and the format 000."""

import re
from datetime import date, datetime, time, timedelta
from decimal import ROUND_HALF_UP, Context, Decimal

# Excel shows these two built-in formats in the reader's regional order, which the file does not record.
_REGIONAL_FORMATS = {"mm-dd-yy": "yyyy-mm-dd", "m/d/yy h:mm": "yyyy-mm-dd h:mm"}
_LITERAL = r'"[^"]*"|\[[^\]]*\]|[\\_*].'
_DATE_PART = re.compile(rf"{_LITERAL}|AM/PM|y+|m+|d+|h+|s+|.", re.IGNORECASE)
_NUMBER_PART = re.compile(rf"{_LITERAL}|E[+-]0+|.")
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


def _literal(part: str) -> str:
    if part.startswith("[$"):  # a currency sign and a locale, as in [$€-407]
        return part[2:-1].split("-")[0]
    if len(part) > 1 and part[0] in "[_*":  # colours and padding
        return ""
    return part.strip('"').removeprefix("\\")


def _date(moment: datetime, number_format: str) -> str:
    parts = _DATE_PART.findall(_REGIONAL_FORMATS.get(number_format, number_format).split(";")[0])
    hour = (moment.hour % 12 or 12) if "am/pm" in number_format.lower() else moment.hour
    numbers = {"d": moment.day, "m": moment.month, "h": hour, "s": moment.second}
    names = {"yy": "%y", "yyyy": "%Y", "mmm": "%b", "mmmm": "%B", "ddd": "%a", "dddd": "%A", "am/pm": "%p"}
    shown = []
    previous = ""
    for index, part in enumerate(parts):
        code = part.lower()
        if code in names:
            shown.append(moment.strftime(names[code]))
        elif code[0] in numbers:
            # "m" means minutes after hours or before seconds, and otherwise the month.
            before_seconds = "".join(parts[index + 1 : index + 3]).lower().startswith(":s")
            is_minute = code[0] == "m" and (previous == "h" or before_seconds)
            shown.append(f"{moment.minute if is_minute else numbers[code[0]]:0{min(len(code), 2)}}")
            previous = code[0]
        else:
            shown.append(_literal(part))
    return "".join(shown).strip()


def _number(value: float, number_format: str) -> str:
    sections = number_format.split(";")
    has_own_sign = value < 0 and len(sections) > 1
    parts = _NUMBER_PART.findall(sections[1 if has_own_sign else 0])
    slots = [index for index, part in enumerate(parts) if part in ("0", "#") or part[:2] in ("E+", "E-")]
    if not slots or "?" in parts:  # General, text, or a fraction
        return f"{value:.15g}".upper() if isinstance(value, float) else str(value)
    amount = abs(Decimal(f"{value:.15g}")) * (100 if "%" in parts else 1)
    before, after = ("".join(map(_literal, side)) for side in (parts[: slots[0]], parts[slots[-1] + 1 :]))
    sign = "-" if value < 0 and not has_own_sign else ""
    return sign + before + _digits(amount, "".join(map(_literal, parts[slots[0] : slots[-1] + 1]))) + after


def _digits(amount: Decimal, pattern: str) -> str:
    """Fill a pattern such as 000, #,##0.00, 0.0E+00 or 000-0000."""
    whole_pattern, _, fraction_pattern = pattern.split("E")[0].partition(".")
    if "E" in pattern:
        return f"{float(amount):.{len(fraction_pattern)}E}"
    rounded = amount.quantize(Decimal(10) ** -len(fraction_pattern), context=_PRECISE)
    whole, _, fraction = f"{rounded:f}".partition(".")
    fraction = fraction.rstrip("0").ljust(fraction_pattern.count("0"), "0")
    if "," in whole_pattern:
        whole = f"{int(whole):,}"
    else:
        digits = list(whole.lstrip("0").zfill(whole_pattern.count("0")))
        filled = [
            mark if mark not in "0#" else digits.pop() if digits else "" for mark in whole_pattern[::-1]
        ]
        whole = "".join(digits + filled[::-1])
    return f"{whole}.{fraction}" if fraction else whole
