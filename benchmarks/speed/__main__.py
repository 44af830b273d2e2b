import importlib
import json
import pkgutil
import tempfile
from dataclasses import asdict
from pathlib import Path
from typing import Annotated

import typer

from benchmarks import speed
from benchmarks.speed.harness import CASES, DAY_S, HOUR_S, MINUTE_S, Cost
from benchmarks.speed.workload import Workload
from companion.evaluation.tables import Cell, Table

_MOST_FOR_TEN_TIMES_THE_INPUT = 11


def lengths_s(case, large_s):
    if not case.sized:
        return [MINUTE_S]
    if case.lengths_s:
        return case.lengths_s
    large_s = int(min(large_s, case.longest_s))
    wanted = {MINUTE_S, large_s // 10, large_s, *case.targets}
    return sorted(seconds for seconds in wanted if MINUTE_S <= seconds <= large_s)


def show_cost(cost):
    if cost is None:
        return Cell("")
    if cost.unit != "s":
        return Cell(f"{cost.amount:,.0f}", cost.unit)
    scale, unit = next(
        pair for pair in ((1, "s"), (1e3, "ms"), (1e6, "µs")) if cost.amount * pair[0] >= 1 or pair[0] > 1e3
    )
    return Cell(f"{float(f'{cost.amount * scale:.3g}'):g} {unit}", f"{cost.peak_mb:.0f} MB" if cost.peak_mb else "")


def show_length(seconds):
    if seconds > DAY_S and not seconds % DAY_S:
        return f"{seconds // DAY_S} days"
    return f"{seconds / HOUR_S:g} h" if seconds >= HOUR_S else f"{seconds / MINUTE_S:g} min"


def verdict(ours, target, tenth):
    """Against the target for this length if there is one, and against the time for a tenth of the input."""
    text = note = ""
    if target:
        met = ours.amount <= target.amount and (not target.peak_mb or ours.peak_mb <= target.peak_mb)
        limit = show_cost(target)
        text = f"{'met' if met else 'MISSED'} {limit.text}" + (f", {limit.note}" if target.peak_mb else "")
    if tenth:
        growth = ours.amount / tenth.amount
        note = f"{'MISSED ' * (growth > _MOST_FOR_TEN_TIMES_THE_INPUT)}grew {growth:.1f}x"
    return Cell(text, note) if text else Cell(note)


def main(
    data: Annotated[Path | None, typer.Argument(help="The public sets. Without them, motion is simulated.")] = None,
    hours: float = typer.Option(100, min=1 / 60, help="The large input."),
    only: str = typer.Option("", help="Run the cases with this in their feature or interface."),
    as_json: bool = typer.Option(False, "--json", help="Print a line of JSON for each figure."),
):
    for module in pkgutil.iter_modules(speed.__path__):
        if module.name != "__main__":
            importlib.import_module(f"{speed.__name__}.{module.name}")
    rows, workloads = {}, {}
    with tempfile.TemporaryDirectory() as folder:
        for case in (case for case in CASES if only in f"{case.feature} {case.interface}"):
            costs = {}
            for seconds in lengths_s(case, hours * HOUR_S):
                typer.echo(f"{case.interface}: {case.feature}, {show_length(seconds)}", err=True)
                if seconds not in workloads:
                    workloads[seconds] = Workload(seconds, Path(tempfile.mkdtemp(dir=folder)), data)
                result = case.measure(workloads[seconds])
                ours, baseline = (result, None) if isinstance(result, Cost) else result
                costs[seconds] = ours
                if as_json:
                    about = {"feature": case.feature, "interface": case.interface, "input_s": seconds}
                    theirs = baseline and asdict(baseline) | {"name": case.baseline}
                    print(json.dumps(about | asdict(ours) | {"baseline": theirs}), flush=True)
                rows.setdefault(case.interface, []).append(
                    [
                        Cell(case.feature, f"beside {case.baseline}" if baseline else "") if len(costs) == 1 else "",
                        show_length(seconds) if case.sized else "",
                        show_cost(ours),
                        show_cost(baseline),
                        f"{baseline.amount / ours.amount:.2f}" if baseline else "",
                        verdict(ours, case.targets.get(seconds), costs.get(seconds / 10)),
                    ]
                )
    for interface, table_rows in {} if as_json else rows.items():
        Table([interface, "Input", "Ours", "Baseline", "Speed-up", "Target; growth for 10x"], table_rows).print()


typer.run(main)
