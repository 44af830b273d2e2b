"""The watch's code on real recordings, on every target that can be had without a board.

    python -m benchmarks.glance_targets DATA

Checks that features and decisions are identical everywhere, counts Xtensa instructions, and runs each board's whole
loop for an hour with the heap locked. Needs Node.js, `npm ci --prefix rigs/targets` and qemu-xtensa.
"""

from pathlib import Path

import numpy as np
import typer

from companion.evaluation.tables import Table
from companion.models import load_model
from companion.recordings.public_sets import load_public
from companion.virtual.hardware.wiring import BOARDS
from rigs.probes.glance import screen_changes, trace
from rigs.probes.steady import allocation
from rigs.targets import run, xtensa
from rigs.targets.glance_parity import numba_trace, saturated_motion
from shared_spec.frame import RATE_HZ
from shared_spec.model_file import GLANCE
from wristwake.glance import Glance

EXCERPT_SAMPLES = 20 * RATE_HZ


def excerpts(data, minutes):
    """For each set, pieces drawn evenly from all of its time, whatever happens in them, end to end."""
    rng, by_set = np.random.default_rng(0), {}
    for recording in load_public(data):
        by_set.setdefault(recording.dataset, []).append(recording.accel_mg)
    chosen = {}
    for name, pieces in by_set.items():
        motion = np.concatenate(pieces)
        starts = rng.integers(len(motion) - EXCERPT_SAMPLES, size=minutes * 60 * RATE_HZ // EXCERPT_SAMPLES)
        chosen[name] = np.concatenate([motion[start : start + EXCERPT_SAMPLES] for start in starts])
    return chosen


def differences(table, motion):
    expected = numba_trace(table, motion)
    counts = []
    for target in ("viper", "wasm", "xtensa"):
        found = run(target, trace, table, motion)
        unmatched_events = set(map(tuple, found["events"])) ^ set(map(tuple, expected["events"]))
        counts.append(len(unmatched_events) + np.count_nonzero(np.not_equal(found["checksums"], expected["checksums"])))
    return [len(motion), len(expected["events"]), *counts]


def instructions(table, motion):
    """The mean a sample in the watch's own batches, and the most for one sample fed alone."""
    with xtensa.Processor(count=True) as processor, processor.running_kernels():
        screen_changes(table, motion.tobytes())
        batched_calls = len(processor.calls)
        glance, first_calls = Glance(table), []
        for sample in motion.tolist():
            first_calls.append(len(processor.calls))
            glance.feed(*sample)
    by_sample = np.add.reduceat(processor.instructions, first_calls)
    return [round(sum(processor.instructions[:batched_calls]) / len(motion)), by_sample.max()]


def show(headers, rows):
    Table(headers, [[cell if isinstance(cell, str) else f"{cell:,}" for cell in row] for row in rows]).print()


def main(data: Path, minutes: int = typer.Option(10, help="Of each set."), loop_minutes: int = 60):
    table = load_model().tables[GLANCE]
    real = excerpts(data, minutes)
    motions = real | {"saturated": saturated_motion(0, 60 * RATE_HZ)}

    parity = [[name, *differences(table, motion)] for name, motion in motions.items()]
    show(["Differences from numba", "Samples", "Decisions", "viper", "WebAssembly", "Xtensa"], parity)
    costs = [[name, *instructions(table, motion)] for name, motion in motions.items()]
    show(["Xtensa instructions a sample", "Mean", "Worst"], costs)
    print(f"The glance table has {len(table):,} bytes.")

    # Interleaved, so that a short run still meets every set.
    mixed = np.stack([motion.reshape(-1, EXCERPT_SAMPLES, 3) for motion in real.values()], axis=1)
    loops = []
    for board in BOARDS:
        result = run("wasm", allocation, board.encode(), mixed, b"%d" % (60 * loop_minutes))
        loops.append([board, result["samples"], result["lightings"], result["bytes"], sum(result["faults"].values())])
    show([f"{loop_minutes} minutes, 31-bit build", "Samples", "Lightings", "Bytes allocated", "Faults"], loops)
    raise typer.Exit(int(any(any(row[3:]) for row in parity + loops)))


if __name__ == "__main__":
    typer.run(main)
