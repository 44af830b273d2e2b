"""The rule for a maker's own sensors, which heeds their values. A watch that has none never loads this."""

from array import array

from shared_spec.portable import TYPE_CHECKING, const
from wristwake.kernels import drift, policy
from wristwake.kernels.drift import SEEN_A_COLUMN
from wristwake.kernels.policy import INPUT, OWN_RULE, SLOT, SLOTS
from wristwake.kernels.window import WINDOW_SAMPLES

if TYPE_CHECKING:
    from typing import Any

    from wristwake.sensing import Sensing

# The general rule, as kernels/drift.py lays one out. The weights are only where it starts from.
GENERAL_LAG = const(10)
_GENERAL_PATIENCE = const(3)
GENERAL_WEIGHTS = (150, 520, 750, 64)


class OwnSensors:
    def __init__(self, sensing: "Sensing", numbers: "list[int]") -> None:
        self._state, self._table = sensing.state, sensing.table
        self.numbers = numbers
        self.words = [_first_words(sensing.table, number) for number in numbers]
        self.spans = [_trained_spans(sensing.table, sensing.state, words) for words in self.words]
        self._seen: list[Any] = [None] * len(numbers)
        self.motion_slot = sensing.slot("accel") if "accel" in sensing.names else 0

    # Call before the policy observes the same values.
    def heed(self, number: int, values: "Any") -> None:
        if number not in self.numbers:
            return
        at = self.numbers.index(number)
        words, spans = self.words[at], self.spans[at]
        several = isinstance(values, list) or isinstance(values, tuple)  # noqa: SIM101 (a tuple of types would allocate)
        columns, seen = len(values) if several else 1, self._seen[at]
        loss, compared = 0, False
        if not seen or len(seen) < SEEN_A_COLUMN * columns:
            seen = self._seen[at] = [None] * (SEEN_A_COLUMN * columns)
        for column in range(columns):
            value, first = values[column] if several else values, SEEN_A_COLUMN * column
            if not (isinstance(value, int) or (isinstance(value, float) and value - value == 0)):
                continue
            if seen[first] is None:
                seen[first] = seen[first + 1] = seen[first + 2] = value
                seen[first + 3] = 1
            else:
                loss += drift.change_of(seen, first, value, spans[column] if column < len(spans) else 0)
                compared = True
        drift.note(words, loss, self._state[words[drift.POLICY_SLOT] + policy.AGE] if compared else 0)

    def plan(self, features: "Any") -> None:
        if not self._state[policy.METHOD]:
            effort = drift.effort_in(features)
            for words in self.words:
                drift.replan(words, self._state, effort, self._table[policy.LONGEST], self.motion_slot)


def _first_words(table: "array[int]", number: int) -> "array[int]":
    words = array("i", bytes(4 * drift.WORDS))
    words[drift.POLICY_SLOT] = SLOTS + SLOT * number
    observed, interval = number < table[policy.OBSERVED], table[policy.INTERVAL]
    at = table[policy.HEADER] + INPUT * table[policy.INPUTS] + OWN_RULE * number
    rule: "Any" = table[at : at + OWN_RULE] if observed else ()
    if not rule or not rule[drift.LAG]:
        rule = [GENERAL_LAG * WINDOW_SAMPLES // interval, _GENERAL_PATIENCE] + list(GENERAL_WEIGHTS)
        rule[-1] = rule[-1] * interval // WINDOW_SAMPLES  # the age is in records
        words[drift.ONLY_SOONER] = observed
    for at in range(OWN_RULE):
        words[at] = min(max(rule[at], 1), drift.MOST_WEIGHT)
    return words


# Half of the range that each of a trained sensor's columns was given.
def _trained_spans(table: "array[int]", state: "array[int]", words: "array[int]") -> "list[Any]":
    row, spans = state[words[drift.POLICY_SLOT] + policy.ROW], []
    for column in range(0 if words[drift.ONLY_SOONER] else table[row + policy.INPUT_COUNT]):
        at = table[row] + INPUT * column
        spans.append((table[at + policy.SPAN] + 1) // 2 * 10 ** (policy.ZERO - table[at + policy.EXPONENT]))
    return spans
