"""The most heap that is live while a host syncs and uploads over Bluetooth, on MicroPython's WebAssembly build.

uv run python -m benchmarks.link_heap [BOARD]
"""

import sys
from pathlib import Path

from companion.evaluation.tables import Table
from companion.models import Model, read_model
from rigs.context_models import random_model, table_of
from rigs.targets.link_peak import live_bytes, retrained_model
from shared_spec import model_file
from shared_spec.model_packing import pack

GESTURES = Path(__file__).parents[1] / "tests/fixtures/gesture-1.wwm"


def largest_model():
    """A context network that brings the file near its limit."""
    tables = retrained_model().tables | {model_file.CONTEXT: table_of(random_model(0, range(90), (128, 78), (), 8))}
    return Model(tables)


def main(board="m5stickc-plus"):
    usual, largest = retrained_model(), largest_model()
    columns = {
        f"{len(pack(model.tables)):,}-byte model, MTU {mtu}": live_bytes(board, model, mtu)
        for model, mtu in ((usual, 247), (usual, 23), (largest, 247))
    }
    taught = Model(usual.tables | read_model(GESTURES).tables)
    columns |= {
        "Diary on": live_bytes(board, usual, settings={"diary": "on"}),
        "Built-in gestures on": live_bytes(board, usual, settings={"send_gestures": "on"}),
        "And taught ones uploaded": live_bytes(board, taught, settings={"send_gestures": "on"}),
    }
    stages = next(iter(columns.values()))
    Table(
        ["Bytes live", *columns], [[name, *(f"{each[name]:,}" for each in columns.values())] for name in stages]
    ).print()


if __name__ == "__main__":
    main(*sys.argv[1:])
