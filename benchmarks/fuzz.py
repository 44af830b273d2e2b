"""Gives each parser damaged inputs. A crash, a stray access or a wrong result fails it, and shows the input.

python -m benchmarks.fuzz [PARSER...] [--inputs N] [--seed N]

Whole files go quicker with POLARS_MAX_THREADS=1, and with a TMPDIR in memory.
"""

import os
from functools import partial
from typing import Annotated

import typer

from rigs.fuzzers import diary, field, messages, models, recordings, stored
from shared_spec.model_file import BEHAVIOUR, CONTEXT, GESTURE, GLANCE, PART_NAMES, SENSING

QUICK = {
    **{PART_NAMES[kind]: partial(models.fuzz, kinds=[kind]) for kind in (GLANCE, CONTEXT, SENSING, GESTURE, BEHAVIOUR)},
    "logs": field.logs,
    "journals": field.journals,
    "diaries": diary.fuzz,
    "steps": stored.steps,
    "plans": stored.plans,
    "own-settings": stored.own_settings,
    "wearers": messages.wearers,
    "learnt": messages.learnt_notes,
    "stream": messages.stream,
    "label-edits": messages.label_edits,
    "label-rows": recordings.label_rows,
    "recording-cells": recordings.recording_cells,
}
SLOW = {
    "label-requests": messages.label_requests,
    "label-files": recordings.label_files,
    "recording-files": recordings.recording_files,
    "diary-tables": recordings.diary_tables,
}


def main(parsers: Annotated[list[str] | None, typer.Argument()] = None, inputs: int = 0, seed: int = 0):
    """Each gets a million inputs, or 5,000 if those are whole files or requests."""
    for name in parsers or QUICK | SLOW:
        count, before_s = inputs or (5000 if name in SLOW else 1_000_000), sum(os.times()[:4])
        outcomes, took_s = (QUICK | SLOW)[name](count, seed), sum(os.times()[:4]) - before_s
        told = ", ".join(f"{number:,} {each}" for each, number in outcomes.most_common())
        print(f"{name}: {min(count, outcomes.total()):,} inputs in {took_s:.0f} CPU-seconds; {told}", flush=True)


if __name__ == "__main__":
    typer.run(main)
