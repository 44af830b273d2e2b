"""Numbers, dates and names, however a person or a spreadsheet spelled them."""

import re
import unicodedata
import warnings
from collections.abc import Iterable
from functools import lru_cache
from pathlib import Path

import polars as pl

MISSING = frozenset(["", "nan", "na", "n/a", "null", "none", "?", "-", "#n/a"])

_NUMBER = re.compile(r"[-+\u2212(]?(\d[\d.,'\s]*|[.,]\d+)(e[-+]?\d+)?[-)]?", re.IGNORECASE)
_GROUPED = {mark: rf"^[-+]?[1-9]\d{{0,2}}(\{mark}\d{{3}})+([^\d\{mark}]\d*)?$" for mark in ".,"}
_AMBIGUOUS = re.compile(r"[1-9]\d{0,2}[.,]\d{3}")
_FORMULA_STARTS = ("=", "+", "-", "@", "\t", "\r", "'")
_DAYS = ["%Y-%m-%d", "%Y/%m/%d", "%d.%m.%Y", "%d/%m/%Y", "%m/%d/%Y", "%d-%m-%Y", "%d %b %Y", "%d-%b-%Y", "%b %d, %Y"]
_CLOCKS = ["%H:%M:%S%.f", "%H:%M:%S%.f%#z", "%H:%M:%S%.f %#z", "%H:%M:%S:%3f", "%I:%M:%S%.f %p", "%H:%M"]
_CLOCKS += ["%H:%M:%S%.f UTC%#z", "%H:%M:%S%.f GMT%#z"]
_DATE_FORMATS = [f"{day}{join}{clock}" for day in _DAYS for join in " T" for clock in _CLOCKS] + _DAYS
_DATE_SIGNS = {form: set(re.sub(r"%[.#3]?\w| ", "", form)) for form in _DATE_FORMATS}  # which a date must hold
_CLOCK = r"(?i)^(?:(\d+):)?(\d+):(\d\d(?:\.\d*|:\d{3})?)(?:\s*([ap])\.?m\.?)?$"
_ZONE = r"(\d|[AP]M) ?(?:UTC|GMT|ME[SZ]Z?|MSK|[A-Z]{1,3}T)$"
SUMMER_ZONE = r"(?:[CEW]EST|BST|MESZ|DT)$"
_PLAIN = "^[!-&(-~]([ -~]*[!-~])?$"  # trimmed ASCII, with no apostrophe before it
_FEW_CELLS = 200
_DAY_S = 86400
_RARE_ONE_IN = 4


def words(name: str) -> list[str]:
    """The words of a heading, in lower case: "accelX (m/s²)" gives accel, x, m, s2."""
    spaced = re.sub(r"(?<=[a-z])(?=[A-Z])", " ", unicodedata.normalize("NFKC", name))
    return re.findall(r"[^\W_]+|°", spaced.casefold())


@lru_cache(maxsize=1024)
def key(name: str) -> str:
    """Equal for headings that differ only in case, spacing or punctuation."""
    return "".join(words(name))


def is_number(cell: str) -> bool:
    return _NUMBER.fullmatch(cell) is not None


def mostly_numbers(cells: list[str]) -> bool:
    return len(list(filter(_NUMBER.fullmatch, cells))) * 2 >= len(cells)


def texts_to_tidy(column: pl.Series) -> set[str]:
    """Every cell that `from_text_cell` may change, or that is not ASCII. A short column is quicker to take whole."""
    if len(column) > _FEW_CELLS:
        column = column.filter(~column.str.contains(_PLAIN)).unique()
    return set(column.to_list()) - {None}


def decimal_mark(cells: Iterable[str]) -> str | None:
    """The decimal mark that these cells prove, if any does: 0,5 and 1.234,5 do, but 1,234 does not."""
    for digits in (cell.strip("+-\u2212() ") for cell in cells if "." in cell or "," in cell):
        if is_number(digits) and not _AMBIGUOUS.fullmatch(digits):
            last, other = sorted(".,", key=digits.rfind, reverse=True)
            if digits.count(last) == 1:
                return last
            if re.match(_GROUPED[last], digits):
                return other
    return None


def to_numbers(cells: pl.Series, mark: str) -> pl.Series:
    """Null where a cell is not a number."""
    if mark == "." and (plain := cells.str.strip_chars().cast(pl.Float64, strict=False)).count() == cells.count():
        return plain
    grouping = "," if mark == "." else "."
    text = pl.first().str.normalize("NFKC").str.replace_all(r"[\s']", "").str.replace("\u2212", "-", literal=True)
    signed = cells.to_frame().lazy().select(text.str.replace(r"^\((.*)\)$|^(.+)-$", "-${1}${2}"))
    ungrouped = pl.first().str.replace_all(grouping, "", literal=True)
    text = pl.when(pl.first().str.contains(_GROUPED[grouping])).then(ungrouped).otherwise(pl.first())
    numbers = signed.select(text.str.replace(mark, ".", literal=True).cast(pl.Float64, strict=False))
    return numbers.collect().to_series()


def year_first_form(cells: pl.Series) -> str | None:
    """The format of the first cells, if they are dates of the kind that machines write, which polars reads fastest."""
    sample = cells.drop_nulls().head(20)
    if not len(sample) or ":" not in sample[0]:
        return None
    forms = (f"%Y-%m-%d{join}%H:%M:%S{end}" for join in "T " for end in ("%.3f", "%.6f", "%.9f", "%.f", "%.f%#z"))
    return next((form for form in forms if not _parse_dates(sample, form).has_nulls()), None)


def to_seconds(cells: pl.Series, form: str | None = None) -> pl.Series:
    """Dates as seconds since 1970, and times of day as seconds since the first midnight. Null where neither."""
    if form and (seconds := _parse_dates(cells, form)).null_count() == cells.null_count():
        return seconds
    cells = cells.str.strip_chars().str.replace(r"(:\d\d),(\d)", "${1}.${2}")
    if cells.drop_nulls().head(20).str.contains(_ZONE).any():
        summer = cells.str.contains(SUMMER_ZONE).cast(pl.Float64)  # so that a change of the clocks is no gap
        return to_seconds(cells.str.replace(_ZONE, "${1}")) - summer * 3600
    sample = cells.drop_nulls().gather_every(len(cells) // 50 + 1)
    if sample.str.contains(_CLOCK).sum() * 2 > len(sample):
        *parts, half = cells.str.extract_groups(_CLOCK).struct.unnest()
        hours, minutes, rest = (part.str.replace(":", ".").cast(pl.Float64, strict=False) for part in parts)
        if half.count():
            hours = hours % 12 + (half.str.to_lowercase() == "p").cast(pl.Float64) * 12
        total = hours.fill_null(0) * 3600 + minutes * 60 + rest
        wrap_s = _DAY_S if hours.count() else 3600  # a spreadsheet shows fractions of a second as mm:ss.0
        return total + (total.forward_fill().diff().fill_null(0) < -0.9 * wrap_s).cum_sum() * float(wrap_s)
    # 03/05 and 04/05 are a day apart or a month apart: rows follow each other, so the shorter reading is right.
    written = set("".join(sample.to_list()))
    readings = {each: _parse_dates(sample, each) for each, signs in _DATE_SIGNS.items() if signs <= written}
    most = max(each.count() for each in readings.values())
    fitting = [each for each in readings if readings[each].count() == most]
    return _parse_dates(cells, min(fitting, key=lambda each: readings[each].diff().abs().sum()) if most else fitting[0])


def _parse_dates(cells: pl.Series, form: str) -> pl.Series:
    return cells.str.to_datetime(form, time_unit="us", strict=False, cache=False).dt.epoch("us") / 1e6


def as_text_cell(text: str) -> str:
    """Mark text that a spreadsheet would run as a formula. `from_text_cell` undoes it."""
    return "'" + text if text.startswith(_FORMULA_STARTS) else text


def from_text_cell(cell: str) -> str:
    cell = unicodedata.normalize("NFC", cell.strip())
    return cell[1:] if cell.startswith("'") and cell[1:].startswith(_FORMULA_STARTS) else cell


def spelling_key(text: str) -> str:
    """Equal for names that differ only in case, spacing, width, a full stop or a logger's padding."""
    return " ".join(unicodedata.normalize("NFKC", text).casefold().split()).rstrip(".\0") or text


def usually_spelled(column: pl.Series, path: Path) -> pl.Series:
    """Rare spellings join the usual one. Two common ones, like the classes a and A, may be meant, so both stay."""
    usual: dict[str, tuple[str, int]] = {}
    joined: dict[str, str] = {}
    kept: dict[str, str] = {}
    counts = column.drop_nulls().rename("text").value_counts().sort(["count", "text"], descending=True)
    for text, count in counts.rows():
        first, most = usual.setdefault(spelling_key(text), (text, count))
        if first != text:
            (joined if count * _RARE_ONE_IN <= most else kept)[text] = first
    for pairs, verdict in (
        (joined, "is read as {!r}"),
        (kept, "counts apart from {!r}; spell them alike to join them"),
    ):
        if pairs:
            text, first = next(iter(pairs.items()))
            more = f", like {len(pairs) - 1} more" * (len(pairs) > 1)
            warnings.warn(f"{path}: {text!r} in column {column.name} {verdict.format(first)}{more}.", stacklevel=3)
    return column.replace(joined) if joined else column
