"""A small network's forward pass, and the choice of a context from its outputs over time.

A table is bytes: the header below; the number of each feature that is an input; each layer's width; each layer's rows;
each context's threshold, priority and hold. A row is a weight + 128 for each input, a bias + 2^23 in three bytes, a
multiplier and a shift. Values are bytes too, so clipping them is the hidden layers' activation. An output is
128 + 8 * logit: the sigmoid keeps order, so thresholds are put through its inverse and it is never computed.
"""

from shared_spec.portable import const, micropython, ptr8, ptr16

# The header starts with a version and flags, and ends with two bytes for the place of the names.
FOREST_VERSION = const(2)  # see forest.py
NEEDS_ULAB = const(1)  # a flag
USES_GYRO = const(2)
_SENSORS = const(2)  # the first inputs; the caller puts them in values
_FEATURES = const(3)
_LAYERS = const(4)
HEADER_BYTES = const(7)

# A row's tail starts with its bias.
BIAS_ZERO = const(1 << 23)
_MULTIPLIER = const(3)
_SHIFT = const(4)
ROW_TAIL_BYTES = const(5)

EVEN_ODDS = const(128)
STEPS_PER_LOGIT = const(8)
UNSURE = const(-1)

# A context has three bytes in the table, from its threshold, and three words in `scores`, from its score.
CONTEXT_SLOTS = const(3)
_PRIORITY = const(1)
_HOLD = const(2)
_SMOOTHED = const(1)  # its output, in 16ths
BARRED = const(2)

_LEADING = const(512)  # the best score, between windows
_LEAST_SMOOTHED = const(EVEN_ODDS - 6 * STEPS_PER_LOGIT)  # so that one window can lift it past a threshold
_RANKS_A_PRIORITY = const(1024)


# Each layer's values follow its inputs'. Returns where the table's rows end. Eight rows are summed at once, so that an
# input is loaded once for them all, and passed over if it is zero, as most hidden values are.
# Pass 0 for `at` and `value`: they are arguments only because the first two get Xtensa's registers.
@micropython.viper
def forward(at: int, value: int, table: ptr8, features: ptr8, values: ptr8) -> int:
    end = int(table[_SENSORS])
    at = HEADER_BYTES
    width_at = HEADER_BYTES + table[_FEATURES]
    while at < width_at:
        values[end] = features[table[at]]
        at += 1
        end += 1
    at += table[_LAYERS]
    rows_at = at
    start = 0
    while width_at < rows_at:
        offset = 0
        source = start
        while end - source:
            offset += values[source]
            source += 1
        offset = (offset << 7) + BIAS_ZERO
        row_bytes = end - start + ROW_TAIL_BYTES
        output = end
        left = int(table[width_at])
        while left:
            # Where there are fewer than eight rows left, the spare sums repeat the first.
            row1 = row_bytes if left > 1 else 0
            row2 = row1 + row_bytes if left > 2 else 0
            row3 = row2 + row_bytes if left > 3 else 0
            row4 = row3 + row_bytes if left > 4 else 0
            row5 = row4 + row_bytes if left > 5 else 0
            row6 = row5 + row_bytes if left > 6 else 0
            row7 = row6 + row_bytes if left > 7 else 0
            sum0 = sum1 = sum2 = sum3 = sum4 = sum5 = sum6 = sum7 = 0
            source = start
            while end - source:
                value = int(values[source])
                if value:
                    sum0 = table[at] * value + sum0
                    sum1 = table[row1 + at] * value + sum1
                    sum2 = table[row2 + at] * value + sum2
                    sum3 = table[row3 + at] * value + sum3
                    sum4 = table[row4 + at] * value + sum4
                    sum5 = table[row5 + at] * value + sum5
                    sum6 = table[row6 + at] * value + sum6
                    sum7 = table[row7 + at] * value + sum7
                at += 1
                source += 1
            summed = 8 if left > 8 else left
            left -= summed
            while summed:
                value = (table[at] | table[at + 1] << 8 | table[at + 2] << 16) - offset + sum0
                value = ((value >> 3) * table[at + _MULTIPLIER]) >> (table[at + _SHIFT] & 31)
                values[output] = 0 if value < 0 else 255 if value > 255 else value
                sum0 = sum1
                sum1 = sum2
                sum2 = sum3
                sum3 = sum4
                sum4 = sum5
                sum5 = sum6
                sum6 = sum7
                at += row_bytes
                output += 1
                summed -= 1
            at -= end - start
        start = end
        end = output
        width_at += 1
    return at


# Returns a context's number, or UNSURE. Pass 0 for `slot` and `value`, and for `at` what forward returned. The outputs
# are the values before `end`.
#
# A score is the log odds of the best path that ends in a context, where a change costs the holds of both contexts:
# strong evidence switches at once, and weak evidence has to persist. Of the contexts that pass their thresholds, the
# best score wins, unless one with a priority is more likely than not.
@micropython.viper
def choose(slot: int, value: int, at: int, end: int, table: ptr8, values: ptr8, scores: ptr16, fresh: int) -> int:
    source = end - table[table[_FEATURES] + table[_LAYERS] + (HEADER_BYTES - 1)]
    chosen = best_rank = UNSURE
    best_score = best_hold = number = 0
    while source < end:
        hold = int(table[at + _HOLD])
        value = 0 if scores[slot + BARRED] else int(values[source])
        score = (_LEADING - hold if fresh else scores[slot]) + value
        scores[slot] = score
        if score > best_score:
            best_score = score
            best_hold = hold
        value = (_LEAST_SMOOTHED if value < _LEAST_SMOOTHED else value) << 4
        if not fresh:
            value = (scores[slot + _SMOOTHED] + value) >> 1
        scores[slot + _SMOOTHED] = value
        if table[at] << 4 <= value and not scores[slot + BARRED]:
            value = (value >> 11) * table[at + _PRIORITY] * _RANKS_A_PRIORITY + score  # bit 11 is even odds
            if value > best_rank:
                best_rank = value
                chosen = number
        slot += CONTEXT_SLOTS
        at += CONTEXT_SLOTS
        source += 1
        number += 1
    while slot:
        slot -= CONTEXT_SLOTS
        at -= CONTEXT_SLOTS
        value = best_score - scores[slot]
        cost = table[at + _HOLD] + best_hold
        scores[slot] = _LEADING - (cost if cost < value else value)
    return chosen
