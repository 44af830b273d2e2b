"""How near the watch's policy is to the optimum, what a decision costs, and how long training takes.

python -m benchmarks.sensing_policy DATA
"""

import time
from pathlib import Path

import numpy as np
import typer

from companion.evaluation.tables import Table
from companion.models import load_model
from companion.parts.sensing.encoder import encode
from companion.recordings.sensor_records import join, read_records
from companion.training.sensing.fitting import fit_sensing
from rigs.probes.sensing import trace
from rigs.sensing_records import excess_over_search
from rigs.targets import compiled, run, xtensa
from shared_spec.model_file import SENSING
from wristwake.kernels import policy

ALPHAS = (0.1, 1, 5, 10, 20, 100, 1000)


def instructions(table, levels, method, alpha):
    """Of the first decision, which reads and encodes every sensor."""
    with xtensa.Processor(count=True) as processor, processor.running_kernels():
        trace(table, levels[0].tobytes(), b"%d" % levels.shape[2], method.encode(), b"%d" % alpha)
    return f"{sum(processor.instructions):,}"


def main(data: Path):
    people = [read_records(path, {})[0] for path in sorted((data / "extrasensory").glob("*.csv*"))]
    excesses = {"default": [], "min": [], "min, exact logistic": []}
    for records in people:
        split = int(0.6 * len(records))
        fitted = fit_sensing(records[:split])
        future = encode(fitted.encoder, records[split:])
        for name, found in excesses.items():
            method, _, exact = name.partition(",")
            found += [excess_over_search(fitted, future, method, alpha, bool(exact)) for alpha in ALPHAS]
    rows = []
    for method, found in excesses.items():
        excess = np.concatenate(found)
        rows.append([method, f"{len(excess):,}", f"{(excess < 1e-12).mean():.1%}", f"{excess.max():.3%}"])
    Table(["Against a search", "Decisions", "Equal", "Worst excess"], rows).print()

    table, levels = fitted.to_table(), future.levels[:300]
    inputs = table, levels.tobytes(), b"%d" % levels.shape[2], b"default", b"16"
    same = [
        target
        for target in ("viper", "wasm", "xtensa")
        if run(target, trace, *inputs) == run("cpython", trace, *inputs)
    ]
    print(f"The state after each of {len(levels)} real records equals CPython's on: {', '.join(same)}.")
    shipped = load_model().tables[SENSING], np.full((1, 2, 150), 200, np.uint8)
    tables = {"shipped": shipped, "ExtraSensory": (table, levels)}
    rows = [[name, *(instructions(*each, method, 1) for method in ("default", "min"))] for name, each in tables.items()]
    Table(["Xtensa instructions", "default", "min"], rows).print()
    print(f"Xtensa code: {compiled.xtensa_bytes(Path(policy.__file__).read_text()):,} bytes.")

    long = join(people[-3:])[:10_000]
    started = time.process_time()
    fit_sensing(long).to_table()
    print(f"Training on {len(long):,} records: {time.process_time() - started:.1f} CPU-seconds.")


if __name__ == "__main__":
    typer.run(main)
