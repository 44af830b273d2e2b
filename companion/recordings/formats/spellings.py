"""Labels and people's names that were typed in more than one way."""

import unicodedata
import warnings
from pathlib import Path

import polars as pl

_RARE_ONE_IN = 4


def usually_spelled(column: pl.Series, path: Path) -> pl.Series:
    """Rare spellings join the usual one. Two common ones, like the classes a and A, may be meant, so both stay."""
    usual: dict[str, tuple[str, int]] = {}
    joined: dict[str, str] = {}
    kept: dict[str, str] = {}
    counts = column.drop_nulls().rename("text").value_counts().sort(["count", "text"], descending=True)
    for text, count in counts.rows():
        key = " ".join(unicodedata.normalize("NFKC", text).casefold().split()).rstrip(".") or text
        first, most = usual.setdefault(key, (text, count))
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
