"""What the context part costs on the watch, and that every target computes the same.

    python -m benchmarks.context_targets DATA

Needs Node.js, `npm ci --prefix rigs/targets` and qemu-xtensa.
"""

from pathlib import Path

import numpy as np
import typer

from companion.evaluation.tables import Table
from companion.models import load_model
from companion.parts.context.features import window_features
from companion.recordings.public_sets import load_public
from rigs.probes.context import changes_with_heap_locked, trace, values, window_times_us
from rigs.targets import compiled, run, xtensa
from shared_spec.model_file import CONTEXT
from wristwake.kernels.window import FEATURES, WINDOW_SAMPLES

PIECES, PIECE_SAMPLES, COUNTED_WINDOWS = 10, 320, 3


def main(data: Path):
    table = load_model().tables[CONTEXT]
    pieces = []
    for name in ("wisdm", "driving", "sleep"):
        samples = np.concatenate([each.accel_mg for each in load_public(data, [name])])
        starts = np.linspace(0, len(samples) - PIECE_SAMPLES, PIECES, dtype=int)
        pieces += [samples[start : start + PIECE_SAMPLES] for start in starts]
    motion = np.concatenate(pieces)

    features, checksums = window_features(motion)[:, :FEATURES], run("cpython", values, table, motion)
    differences = 0
    for target in ("viper", "wasm", "xtensa"):
        differences += np.count_nonzero(
            np.array(run(target, trace, table, motion)["features"])[:, :FEATURES] != features
        )
        differences += np.count_nonzero(np.not_equal(run(target, values, table, motion), checksums))

    with xtensa.Processor(count=True) as processor, processor.running_kernels():
        values(table, motion[: COUNTED_WINDOWS * WINDOW_SAMPLES].tobytes())
    gathering = np.char.endswith(processor.calls, "gather")
    gathered, decided = (
        np.sum(processor.instructions, where=part) / COUNTED_WINDOWS for part in (gathering, ~gathering)
    )
    sources = compiled.device_sources()
    code = sum(
        compiled.xtensa_bytes(sources[f"wristwake.kernels.{name}"].read_text()) for name in ("window", "network")
    )
    times_us = run("viper", window_times_us, table, motion[: 50 * WINDOW_SAMPLES])
    rows = [
        [f"Differences between targets in {len(features)} windows", str(differences)],
        ["Changes of context with the heap locked", str(run("wasm", changes_with_heap_locked, table, motion))],
        ["Xtensa instructions a decision", f"{decided:,.0f}"],
        ["Xtensa instructions a sample", f"{gathered / WINDOW_SAMPLES:,.0f}"],
        ["Xtensa code, bytes", f"{code:,}"],
        ["Table, bytes", f"{len(table):,}"],
        *([f"Unix port: {name}", f"{time_us:.1f} µs"] for name, time_us in sorted(times_us.items())),
    ]
    Table(["", ""], rows).print()
    raise typer.Exit(int(differences > 0))


if __name__ == "__main__":
    typer.run(main)
