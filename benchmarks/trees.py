"""Ten trees of depth 8 on 12 features, in one MicroPython process: our walk beside two code generators' output.

    uv run --group benchmarks python -m benchmarks.trees

Each engine takes its own form of input. Times are the best of 40 passes over each 50 of 1,000 rows, less the loop.
They include collecting garbage, in the unix port's default 2 MB heap.
"""

import json
from functools import cache

import m2cgen
import numpy as np
import sklearn.ensemble
from everywhereml.sklearn.ensemble import RandomForestClassifier
from sklearn.datasets import make_classification

from companion.evaluation.tables import Table
from companion.parts.glance.table import NEVER_ABOVE, Forest
from rigs.probes.trees import race
from rigs.targets.interpreters import run_unix

DEPTH = 8


def complete_tree(tree, node_points, depth):
    """scikit-learn sends value <= threshold to the first child; for whole values, so does the threshold's floor."""
    level, columns, thresholds = np.zeros(1, int), [], []
    for _ in range(depth):
        is_leaf = tree.children_left[level] < 0
        columns.append(np.where(is_leaf, 0, tree.feature[level]))
        thresholds.append(np.where(is_leaf, NEVER_ABOVE, np.floor(tree.threshold[level]).astype(int)))
        children = np.column_stack([tree.children_left[level], tree.children_right[level]])
        level = np.where(is_leaf[:, None], level[:, None], children).ravel()
    return Forest(np.concatenate(columns)[None], np.concatenate(thresholds)[None], node_points[level].astype(int)[None])


@cache
def measure():
    values, labels = make_classification(21_000, 12, n_informative=9, flip_y=0.1, random_state=0)
    values = np.rint(1024 + 100 * values).clip(0, 2047).astype(int)
    (rows, training), labels = np.split(values, [1000]), labels[1000:]
    settings = {"n_estimators": 10, "max_depth": DEPTH, "random_state": 0}
    reference = sklearn.ensemble.RandomForestClassifier(**settings).fit(training, labels)
    trees = [
        complete_tree(each.tree_, np.rint(254 * (each.tree_.value[:, 0, 1] - 0.5)), DEPTH)
        for each in reference.estimators_
    ]
    inputs = [
        json.dumps(rows.tolist()).encode(),
        sum(trees[1:], trees[0]).pack().tobytes(),
        RandomForestClassifier(**settings).fit(training, labels).to_micropython().encode(),
        m2cgen.export_to_python(reference).encode(),
    ]
    results = run_unix(race, inputs, heap="2M")
    for result in results.values():
        result["agreement"] = np.mean(result.pop("answers") == reference.predict(rows))
    return {name: results[name] for name in ("wristwake", "everywhereml", "m2cgen")}


def main():
    results = measure()
    rows = [
        [
            name,
            f"{result['call_us']:.2f}",
            f"{result['call_us'] / results['wristwake']['call_us']:.1f}",
            f"{result['held_bytes'] / 1000:.1f}",
            str(result["allocated_bytes"]),
            f"{result['agreement']:.1%}",
        ]
        for name, result in results.items()
    ]
    headers = ["Engine", "µs a call", "Times ours", "Heap, kB", "Bytes a call", "Agrees with scikit-learn"]
    Table(headers, rows, our_row=0).print()


if __name__ == "__main__":
    main()
