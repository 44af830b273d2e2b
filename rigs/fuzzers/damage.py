"""Ways to damage an input, and the loop that counts what becomes of each."""

import json
import random
import traceback
import warnings
from collections import Counter
from contextlib import suppress

from polars.exceptions import PanicException

from companion.errors import CompanionError

_ODD_JSON = (
    *(None, True, False, 0, 1, 2, -1, 3, 0.5, 1e308, 2**31, 10**400, float("nan"), float("inf")),
    *("", " ", "0", "é", "\ud800", "\0", "a\nb", "../a", "=1+1", "#", '"', "x" * 300, "look", "dismissed"),
    *([], [[]], [1], ["a"], {}, {"a": 1}),
)
ODD_CELLS = (
    *("", " ", "0", "1", "-1", "0.04", "-0.04", "1e9", "1e300", "1e400", "nan", "inf", "9" * 30, "1,5", "1e-320"),
    *('"', '""', "#", "'", "=1+1", "é", "\0", "\n", "²", "unknown", "yes", "no", "clock", "t_s", "gps[1]", "#line"),
    *("look", "gesture", "context", "dismissed", "Europe/Oslo", "Europe/", "../x", "+25:00", "23:59:60", "31/02/2027"),
    *("2027-10-31T02:59:59+02:00", "2999-12-31T23:59:59.9-23:59", "1900-01-01", "0001-01-01T00:00+14:00", "^a.*$", "*"),
)


def mutate(data, rng):
    data = bytearray(data)
    for _ in range(rng.choice((1, 1, 2, 6))):
        at, how = rng.randrange(len(data) + 1), rng.randrange(4)
        if how == 0:
            data[at : at + 1] = rng.randbytes(1)
        elif how == 1:
            data[at:at] = rng.randbytes(rng.randrange(1, 9))
        elif how == 2:
            del data[at : at + rng.randrange(1, 9)]
        else:
            data[at : at + 4] = rng.choice((bytes(4), b"\xff" * 4, b""))
    return bytes(data[: rng.randrange(len(data) + 1)] if rng.random() < 0.1 else data)


def odd_value(value, rng):
    """A copy in which one value, at any depth, is odd or missing."""
    if not (isinstance(value, dict | list) and value) or rng.random() < 0.05:
        return rng.choice(_ODD_JSON)
    value, place = value.copy(), rng.choice(list(value) if isinstance(value, dict) else range(len(value)))
    if rng.random() < 0.1:
        del value[place]
    else:
        value[place] = odd_value(value[place], rng)
    return value


def odd_json(value, rng):
    """Most are well-formed, since other damage stops at the library's parser."""
    if not rng.randrange(5000):
        return b"[" * 1000
    for _ in range(rng.choice((1, 1, 2))):
        value = odd_value(value, rng)
    data = json.dumps(value).encode()
    return mutate(data, rng) if rng.random() < 0.2 else data


def odd_table(text, rng):
    """CSV with odd cells, and with rows or columns that are lost, doubled or swapped."""
    rows = [line.split(",") for line in text.splitlines()]
    for _ in range(rng.choice((1, 1, 2, 4))):
        at, how = rng.randrange(len(rows)), rng.randrange(10)
        column, cell = rng.randrange(len(rows[at])), rng.choice(ODD_CELLS)
        if how == 0:
            rows.insert(rng.randrange(len(rows)), rows[at].copy())
        elif how == 1:
            rows = rows[:at] + rows[at + rng.choice((1, 3, len(rows))) :] or [[""]]
        elif how == 2:
            for row in rows[at:]:
                row[column : column + 1] = [cell]
        else:
            rows[at][column] = cell if how < 8 else rng.choice(rng.choice(rows))
    data = "".join(",".join(row) + "\n" for row in rows).encode()
    return mutate(data, rng) if rng.random() < 0.15 else data


def tally(inputs, seed, make, read, skip_repeats=False):
    """`read` returns an outcome or None. Any error but a CompanionError is a fault.

    A long run goes on after a fault, and then raises the first from each place, with its input in its notes.
    Ctrl-C ends it, with the outcomes so far.
    """
    rng, outcomes, seen, faults = random.Random(seed), Counter(), set(), {}
    with warnings.catch_warnings(action="ignore"), suppress(KeyboardInterrupt):
        for _ in range(inputs):
            data = make(rng)
            if skip_repeats:
                if hash(data) in seen:
                    outcomes["repeats"] += 1
                    continue
                seen.add(hash(data))
            try:
                outcomes[read(data) or "read"] += 1
            except CompanionError:
                outcomes["refused"] += 1
            except (Exception, PanicException) as error:
                outcomes["faults"] += 1
                error.add_note(f"The input: {data!r}")
                faults.setdefault(tuple(line for _, line in traceback.walk_tb(error.__traceback__)), error)
    if faults:
        raise BaseExceptionGroup(str(dict(outcomes)), list(faults.values()))
    return outcomes
