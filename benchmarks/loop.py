"""Host instructions for one pass of the watch's loop, under callgrind in MicroPython's unix port.

    uv run python -m benchmarks.loop [DATA]

The real drivers run on the fake chips, asleep and dark, with the work of each second included. Each call into a fake
is charged as one call to C. The motion is from the `shifts` set in DATA, or else simulated.
"""

import json
import re
import sys
import tempfile
from collections import Counter
from pathlib import Path

import numpy as np

from companion.evaluation.tables import Table
from companion.link.setup.shorten import private_names
from companion.recordings.public_sets import load_public
from companion.virtual.wearer import Wearer
from rigs.probes.loop import marked_batches
from rigs.targets.interpreters import run_unix

BOARDS = ("t-watch-s3", "waveshare-s3-1.28", "m5stickc-plus", "m5stickc-plus2")
PIECES, PIECE_S = 12, 10


def choose_motion(folder):
    if folder is None:
        wearer = Wearer(0)
        scenarios = ("desk", "walking", "standing", "driving") * (PIECES // 4)
        return np.concatenate([wearer.activity(scenario, PIECE_S) for scenario in scenarios])
    samples = np.concatenate([recording.accel_mg for recording in load_public(folder, ["shifts"])])
    starts = np.linspace(0, len(samples), PIECES + 2, dtype=int)[1:-1]
    return np.concatenate([samples[start : start + 25 * PIECE_S] for start in starts])


def count(board, motion, batch):
    """Instructions a batch, and samples a batch."""
    parts, samples = _count(board, motion, batch, by_part=False)
    return parts["rest"], samples


def count_parts(board, motion, total):
    """Shares out the total for a batch of four. Counting apart disturbs each call by a few hundred instructions."""
    parts, _ = _count(board, motion, 4, by_part=True)
    del parts["rest"]
    return dict(parts, rest=total - sum(parts.values()))


def _count(board, motion, batch, by_part):
    inputs = [
        board.encode(),
        motion.tobytes(),
        str(batch).encode(),
        b"yes" * by_part,
        json.dumps(private_names()).encode(),
    ]
    with tempfile.TemporaryDirectory() as folder:
        output = Path(folder, "counts")
        marks = ["--dump-before=getenv", "--zero-before=unsetenv", "--combine-dumps=yes", "--dump-line=no"]
        wrapper = ["valgrind", "--tool=callgrind", f"--callgrind-out-file={output}", *marks]
        result = run_unix(marked_batches, inputs, wrapper, as_installed=True)
        counts = [int(total) for total in re.findall(r"^totals: (\d+)", output.read_text(), re.M)]
    assert not result["faults"], result["faults"]
    # The first of our counts is the whole boot.
    _, _, bare, with_call, *stretches = counts[counts.index(max(counts)) :][: len(result["owners"])]
    wrapper_cost = bare - (with_call - bare)
    parts = Counter()
    for part, stretch in zip(result["owners"][4:], stretches, strict=True):
        parts[part] += (stretch - wrapper_cost) / result["batches"]
    return parts, result["samples"] / result["batches"]


def main(folder=None):
    motion = choose_motion(folder)
    rows, parts = [], []
    for board in BOARDS:
        fixed, _ = count(board, motion, 4)
        parts.append(count_parts(board, motion, fixed))
        chosen, samples = count(board, motion, 0)
        rows.append([board, f"{fixed:,.0f}", f"{chosen:,.0f}", f"{samples:.1f}", f"{chosen / samples * 4:,.0f}"])
    Table(["Board", "Batch of four", "Batch of its own size", "Its samples", "So, for four samples"], rows).print()
    Table(["Part", *BOARDS], [[name, *(f"{each[name]:,.0f}" for each in parts)] for name in parts[0]]).print()


if __name__ == "__main__":
    main(*map(Path, sys.argv[1:]))
