"""`train context` on the five UCI tables that Das and Almhana report, cross-validated through the integer kernels.

    python -m benchmarks.context_tables DATA

DATA/uci holds seeds_dataset.txt, processed.cleveland.data, auslan_hq.tar.xz and spoken_arabic_digit.tar.xz. Every
table gets the command's defaults. A sequence becomes a row as each channel's mean in equal parts of its length.
"""

import re
import tarfile
from pathlib import Path

import numpy as np
import typer
from sklearn.datasets import load_iris

from companion.evaluation.context.scoring import Score
from companion.evaluation.tables import Table
from companion.parts.context.rows import Rows
from companion.training.context.rows import cross_validate

FOLDS, REPEATS = 5, 3
UTTERANCES_A_SPEAKER = 10  # of each digit, one after another


def rows_of(values, labels, people=None):
    values = np.array(values, float)
    columns = [f"c{number}" for number in range(values.shape[1])]
    return Rows(columns, values, np.array(labels).astype(str), None if people is None else np.array(people))


def summary(sequence, parts):
    frames = np.array(sequence.split(), float).reshape(len(sequence.strip().splitlines()), -1)
    stretched = np.repeat(frames, parts, axis=0).reshape(parts, len(frames), -1)
    return [*stretched.mean(1).ravel(), len(frames)]


def members(path, pattern):
    with tarfile.open(path) as archive:
        for member in archive:
            if match := re.fullmatch(pattern, member.name):
                yield match.groups(), archive.extractfile(member).read().decode()


def digits(path):
    found = [
        (summary(utterance, 8), digit, f"{half} {number // UTTERANCES_A_SPEAKER}")
        for (half, digit), text in members(path, r"(\w+)/digit_(\d)\.txt")
        for number, utterance in enumerate(re.split(r"\n\s*\n", text.strip()))
    ]
    return rows_of(*zip(*found, strict=True))


def auslan(path):
    signs = members(path, r"tctodd/tctodd\d/(.+)-\d\.tsd")
    return rows_of(
        *zip(*[(summary(text, 5), re.sub("^her$", "his_hers", sign)) for (sign,), text in signs], strict=True)
    )


def main(data: Path):
    iris, uci = load_iris(), data / "uci"
    seeds, heart = np.loadtxt(uci / "seeds_dataset.txt"), np.genfromtxt(uci / "processed.cleveland.data", delimiter=",")
    tables = {
        "Iris": (rows_of(iris.data, iris.target), 96.66),
        "Wheat seeds": (rows_of(seeds[:, :-1], seeds[:, -1]), 91.91),
        "Heart disease": (rows_of(heart[:, :-1], heart[:, -1] > 0), 81.33),
        "Arabic digits": (digits(uci / "spoken_arabic_digit.tar.xz"), 90.29),
        "Auslan": (auslan(uci / "auslan_hq.tar.xz"), 97.11),
    }
    lines = []
    for name, (rows, published) in tables.items():
        repeats = range(REPEATS if len(rows.labels) < 1000 else 1)
        results = [
            sum((cross_validate(rows, FOLDS, hidden, seed) for seed in repeats), Score()) for hidden in (None, ())
        ]
        counts = [f"{len(rows.labels):,}", str(len(set(rows.labels)))]
        lines.append([name, *counts, *(f"{result.accuracy:.2%}" for result in results), f"{published}%"])
    Table(["Table", "Rows", "Classes", "Default (DCL)", "One layer (CL)", "Published"], lines).print()


if __name__ == "__main__":
    typer.run(main)
