"""How often the shipped models would send a watch to deep sleep on real wrists, for each delay.

python -m benchmarks.sensing_deep_sleep DATA
"""

from pathlib import Path

import numpy as np
import typer

from companion.evaluation.sensing.replay import deep_sleeps
from companion.evaluation.tables import Table
from companion.models import load_model
from companion.parts.context.follow import follow
from companion.recordings.public_sets import load_public
from shared_spec.model_file import CONTEXT

DELAYS_MIN = (2, 5, 10, 20, 30, 60)


def main(data: Path):
    table, rows = load_model().tables[CONTEXT], []
    for name in ("wisdm", "driving", "sleep", "shifts"):
        followed = [(recording, follow(recording, table)) for recording in load_public(data, [name])]
        cells = [f"{name}, {sum(recording.recorded_s for recording, _ in followed) / 3600:.0f} h"]
        for delay_min in DELAYS_MIN:
            spans = np.concatenate([deep_sleeps(*each, delay_min) for each in followed])
            cells.append(f"{len(spans)} ({np.diff(spans).sum() / 3600:.1f} h)")
        rows.append(cells)
    Table(["Deep sleeps", *(f"After {delay_min} min" for delay_min in DELAYS_MIN)], rows).print()


if __name__ == "__main__":
    typer.run(main)
