"""The estimated current and battery life on the standard day, for the shipped model and the peers' rules.

python -m benchmarks.standard_day DATA
"""

from pathlib import Path

import typer

from companion.boards import board_names
from companion.evaluation.currents import choose_currents
from companion.evaluation.energy import OURS, Budget, peer_usages
from companion.evaluation.replay import replay_and_count
from companion.evaluation.standard_day import HOURS, standard_day
from companion.evaluation.tables import Table
from companion.models import load_model
from companion.recordings.public_sets import load_public


def main(data: Path, model: Path | None = None, sensitivity: int = 50, board: str = "t-watch-s3"):
    tables = load_model(model)
    day = standard_day(
        load_public(data, list(HOURS)),
        lambda r: {OURS: replay_and_count(r, tables, sensitivity)[1]} | peer_usages(r),
    )
    budget = Budget(day, choose_currents(board))
    print(budget.caption())
    budget.table().print()
    ours = day[OURS]
    print(f"{ours.cpu_wakes / ours.duration_s:.2f} CPU wakes a second;", end=" ")
    print(f"lit {ours.looks_s:.0f} s for looks and {ours.other_light_s:.0f} s otherwise.")
    rows = []
    for name in board_names():
        draws = Budget(day, choose_currents(name)).draws
        needless_ma = draws[OURS].needless_ma
        shares = [f"{needless_ma / draws[peer].needless_ma:.2f}" for peer in ("infinitime", "bosch")]
        days = [f"{draws[rule].battery_days:.1f}" for rule in (OURS, "infinitime", "bosch")]
        rows.append([name, f"{needless_ma:.2f}", *shares, *days])
    headers = ["Needless mA", "Share of InfiniTime's", "Share of Bosch's", "Days", "InfiniTime days", "Bosch days"]
    Table(["Estimates", *headers], rows).print()


if __name__ == "__main__":
    typer.run(main)
