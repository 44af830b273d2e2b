from functools import cache

import polars as pl

from benchmarks.speed.harness import COMMAND_LINE, DAY_S, PYTHON, Cost, case, timed
from benchmarks.speed.workload import READING
from companion.field.diary import table
from companion.field.diary.summary import summarise
from rigs import diaries

_MONTH_DAYS = 30
_LENGTHS_S = (3 * DAY_S, _MONTH_DAYS * DAY_S, 300 * DAY_S)


@cache
def month():
    return diaries.month(diaries.simulated_minutes(_MONTH_DAYS * 1440), "heart_rate")


def diary_csv(work):
    """The watch's own code writes one month, which is repeated."""
    if not (path := work.folder / "diary.csv").exists():
        time, days = pl.col("time"), work.seconds // DAY_S
        dates = (time.str.head(10).str.to_date() + pl.duration(days=later) for later in range(0, days, _MONTH_DAYS))
        months = [month()["rows"].with_columns(time=date.cast(pl.String) + time.str.slice(10)) for date in dates]
        table.add_rows(path, pl.concat(months).head(days * 1440))
    return path


@case("diary, report", COMMAND_LINE, baseline=READING, lengths_s=_LENGTHS_S, targets={_MONTH_DAYS * DAY_S: Cost(3)})
def draw(work):
    ours = work.companion("diary", diary_csv(work), "--report", "diary.html", "--force")
    return ours, work.script("import polars; polars.read_csv('diary.csv', infer_schema=False)")


@case("summarise a diary", PYTHON, baseline=READING, lengths_s=_LENGTHS_S)
def summarising(work):
    return timed(summarise, diary_csv(work)), timed(lambda: pl.read_csv(diary_csv(work), infer_schema=False))


@case("read the watch's diary, 30 days", PYTHON, sized=False)
def decode(_work):
    return timed(diaries.as_rows, month()["files"])
