import gc
import json
import time
from array import array

from wristwake.kernels.trees import FEATURE_SHIFT, walk

_ROUNDS = 40
_BLOCK_ROWS = 50


def _held(build):
    gc.collect()
    before = gc.mem_alloc()
    built = build()
    gc.collect()
    return built, gc.mem_alloc() - before


def _module(source):
    names = {}
    exec(source, names)
    return names


# One call in a loop, written out for each number of arguments so that no engine pays for a wrapper.
def _call_each(function, rows, forest):
    started = time.ticks_us()
    if forest:
        for row in rows:
            function(0, 0, forest, row)
    elif function:
        for row in rows:
            function(row)
    else:
        for _ in rows:
            pass
    return time.ticks_diff(time.ticks_us(), started) / len(rows)


def race(rows_json, packed_forest, everywhereml_source, m2cgen_source):
    rows = json.loads(rows_json)
    shifted = [array("i", [value << FEATURE_SHIFT for value in row]) for row in rows]
    forest, forest_bytes = _held(lambda: array("H", packed_forest))
    classifier, classifier_bytes = _held(lambda: _module(everywhereml_source)["RandomForestClassifier"]())
    score, score_bytes = _held(lambda: _module(m2cgen_source)["score"])
    calls = {
        "wristwake": (walk, shifted, forest),
        "everywhereml": (classifier.predict, rows, None),
        "m2cgen": (score, rows, None),
    }
    results = {
        "wristwake": {"held_bytes": forest_bytes, "answers": [walk(0, 0, forest, row) > 0 for row in shifted]},
        "everywhereml": {"held_bytes": classifier_bytes, "answers": [classifier.predict(row) == 1 for row in rows]},
        "m2cgen": {"held_bytes": score_bytes, "answers": [score(row)[1] > 0.5 for row in rows]},
    }
    loop_us = _best_us(None, rows, None)
    for name, call in calls.items():
        few = call[1][:_BLOCK_ROWS]
        gc.collect()
        before = gc.mem_alloc()
        _call_each(call[0], few, call[2])
        results[name]["allocated_bytes"] = (gc.mem_alloc() - before) // _BLOCK_ROWS
        results[name]["call_us"] = _best_us(*call) - loop_us
    return results


# Timed in short blocks, so that a slow engine is no likelier than a fast one to be interrupted in every round.
def _best_us(function, rows, forest):
    blocks = [rows[at : at + _BLOCK_ROWS] for at in range(0, len(rows), _BLOCK_ROWS)]
    rounds = []
    for _ in range(_ROUNDS):
        gc.collect()
        rounds.append([_call_each(function, block, forest) for block in blocks])
    return sum(min(times) for times in zip(*rounds)) / len(blocks)
