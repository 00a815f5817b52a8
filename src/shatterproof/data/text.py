"""What the text of one cell can mean."""

import re
import unicodedata
from datetime import UTC, datetime, timedelta
from fractions import Fraction

MISSING_MARKERS = frozenset(
    {"", "na", "n/a", "n.a.", "#n/a", "<na>", "nan", "-nan", "+nan", "nat", "null", "none", "\\n"}
    | {"?", ".", "-", "--", "\N{EN DASH}", "\N{EM DASH}"}
)
TRUTH = {"false": 0.0, "true": 1.0}
# Taken for Booleans only where a Boolean is asked for, never when a column's kind is worked out.
LOOSE_TRUTH = (
    TRUTH
    | dict.fromkeys(("0", "0.0", "no", "n", "f"), 0.0)
    | dict.fromkeys(("1", "1.0", "yes", "y", "t"), 1.0)
)

_MINUS = "\N{MINUS SIGN}"
_WIDE_POINT = "\N{FULLWIDTH FULL STOP}"
_GAPS = " \N{NO-BREAK SPACE}\N{NARROW NO-BREAK SPACE}\N{THIN SPACE}'\N{RIGHT SINGLE QUOTATION MARK}"


def _number_pattern(mark: str, group: str) -> re.Pattern[str]:
    # The second form of grouping is the Indian one: 12,34,567.
    grouped = (
        rf"[1-9]\d{{0,2}}(?:[{group}{_GAPS}]\d{{3}})+|[1-9]\d?(?:[{group}]\d\d)+[{group}]\d{{3}}"
    )
    digits = rf"(?:\d+|{grouped})(?:[{mark}]\d*)?|[{mark}]\d+"
    return re.compile(rf"[-+{_MINUS}]?(?:(?:{digits})(?:[eE][-+]?\d+)?|(?ai:inf|infinity))")


_NUMBER = {".": _number_pattern("." + _WIDE_POINT, ","), ",": _number_pattern(",", ".")}
_PLAIN = {
    ".": str.maketrans(_MINUS + _WIDE_POINT, "-.", "," + _GAPS),
    ",": str.maketrans(_MINUS + ",", "-.", "." + _GAPS),
}

_DIGITS = rf"[-+{_MINUS}]?\d[\d.,{_GAPS}]*"
_CURRENCY = "[$€£¥₹]"
_DECORATED = re.compile(
    rf"[-(]?{_CURRENCY}\s?{_DIGITS}\)?|{_DIGITS}(?:%|{_CURRENCY}|-)|\({_DIGITS}\)"
    r"|-?\d[\d,]*[.,]\d+\s[^\W\d]{1,5}"
)
_MEASURE = re.compile(rf"{_DIGITS}\s?(?!(?:st|nd|rd|th)$)((?:[^\W\d_]|[%°])(?:[^\W\d_]|[/.23])*)")
_YEAR_FIRST = re.compile(
    r"(\d{4})([-/])(\d\d?)\2(\d\d?)"
    r"(?:[T ](\d\d?)(:\d\d(?::\d\d(?:[.,]\d+)?)?) ?(Z|UTC|[-+]\d\d(?::?\d\d)?)?)?"
)
_MONTH = r"(?:jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec)[a-z]*\.?"
_OTHER_DATE = re.compile(
    r"(?:\d\d?(?P<bar>[-/])\d\d?(?P=bar)\d\d(?:\d\d)?|\d\d?\.\d\d?\.\d{4}|\d\d\.\d\d\.\d\d|\d{4}\.\d\d\.\d\d"
    rf"|\d\d?[- ]{_MONTH}[- ,]+\d\d(?:\d\d)?|{_MONTH} \d\d?,? \d{{4}})(?:,?[T ]\d\d?:\d\d.*)?",
    re.IGNORECASE,
)
_VALUE = re.compile(
    "|".join(form.pattern for form in (_YEAR_FIRST, _DECORATED, *_NUMBER.values()))
    + f"|(?i:{_OTHER_DATE.pattern})"
)
_NO_WORDS = MISSING_MARKERS | set(TRUTH)
_CLOCK = re.compile(
    r"(?:(-?\d{1,9}) days?,? ?)?(?:([-+]?)(\d{1,9}):([0-5]\d)(?::([0-5]\d(?:\.\d{1,9})?))?)?"
)
_WHOLE_WITH_POINT = re.compile(r"(-?\d+)\.0+")
_EPOCH = datetime(1970, 1, 1, tzinfo=UTC)


def folded(text: str) -> str:
    """`text` without the differences of case and spacing that names and labels ignore."""
    return " ".join(unicodedata.normalize("NFC", text).casefold().split())


def is_missing(text: str) -> bool:
    """Whether stripped text stands for no value in a column of numbers, dates or Booleans."""
    return text.lower() in MISSING_MARKERS


def plain_number(text: str, mark: str) -> str | None:
    """Stripped text as `float` takes it, if it is a number whose decimal mark is `mark`."""
    return text.translate(_PLAIN[mark]) if _NUMBER[mark].fullmatch(text) else None


def is_number(text: str) -> bool:
    """Whether stripped text is a number with either decimal mark."""
    return any(pattern.fullmatch(text) for pattern in _NUMBER.values())


def is_decorated_number(text: str) -> bool:
    """Whether stripped text is an amount such as $5, 5% or (5), which is no word either."""
    return _DECORATED.fullmatch(text) is not None


def unit_of(text: str) -> str | None:
    """The unit of stripped text such as 12 lbs, 5km or 20 °C, in the singular."""
    match = _MEASURE.fullmatch(text)
    return match and match[1].lower().rstrip(".").removesuffix("s")


def is_word(text: str) -> bool:
    """Whether stripped text is not missing, and is no number, amount, date or Boolean."""
    return _VALUE.fullmatch(text) is None and text.lower() not in _NO_WORDS


def looks_like_date(text: str) -> bool:
    """Whether stripped text has the shape of a date, in ISO order or not."""
    return bool(_YEAR_FIRST.fullmatch(text) or _OTHER_DATE.fullmatch(text))


def microseconds(text: str, date_format: str | None = None) -> int | None:
    """The time since 1970 of a date in `date_format` or with its year first. No zone means UTC."""
    try:
        moment = datetime.strptime(text, date_format) if date_format else _year_first(text)
    except ValueError:
        return microseconds(text) if date_format else None
    return (moment.replace(tzinfo=moment.tzinfo or UTC) - _EPOCH) // timedelta(microseconds=1)


def _year_first(text: str) -> datetime:
    match = _YEAR_FIRST.fullmatch(text)
    if match is None:
        raise ValueError(text)
    year, _, month, day, hour, rest, zone = match.groups("")
    time = f"T{hour:0>2}{rest}{zone.replace('UTC', 'Z')}" if hour else ""
    return datetime.fromisoformat(f"{year}-{month:0>2}-{day:0>2}{time}")


def seconds(text: str) -> float | None:
    """The length of a duration as Python, pandas or DuckDB writes one: 2 days 01:30:00."""
    match = _CLOCK.fullmatch(text)
    if not text or match is None:
        return None
    days, sign, hours, minutes, rest = match.groups("0")
    clock = 3600 * int(hours) + 60 * int(minutes) + Fraction(rest)
    return float(86400 * int(days) + (-clock if sign == "-" else clock))


def date_formats(text: str) -> list[str]:
    """The common formats in which stripped text is a date. It must not be an ISO one."""
    days = ["%d/%m/%Y", "%m/%d/%Y", "%d-%m-%Y", "%m-%d-%Y", "%d.%m.%Y", "%Y.%m.%d"]
    days += ["%d %b %Y", "%d-%b-%Y", "%d %B %Y", "%b %d, %Y", "%B %d, %Y"]
    days += [day.replace("%Y", "%y") for day in days]
    times = ("", " %H:%M", " %H:%M:%S", " %I:%M %p", " %I:%M:%S %p")
    formats = (day + time for day in days for time in times)
    return [form for form in formats if microseconds(text, form) is not None]


def level_of(cell: str) -> str:
    """The category that a cell names. 3.0 is 3, since a gap turns a column of codes to floats."""
    text = cell.strip()
    whole = "." in text and _WHOLE_WITH_POINT.fullmatch(text)
    return whole[1] if whole else text


def composed(level: str) -> str:
    """A category whose accents all follow their letters, as macOS writes them, in its usual form.

    Only these two forms are one category, so that an export can list both.
    """
    return unicodedata.normalize("NFC", level) if unicodedata.is_normalized("NFD", level) else level
