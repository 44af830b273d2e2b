"""When a maker's sensor is next worth reading, from how its values and the wearer's effort have been changing.

The loss since the last reading is predicted as four weighted terms. Three are the squared drifts of the effort,
smoothed over about ten seconds, over a longer time, and over three times that. The fourth is the reading's age. Each
reading shows the true loss, and corrects the weights. Losses are in 4096ths of a bit. This is plain bytecode, since it
runs once a record and has to divide.
"""

from shared_spec.portable import TYPE_CHECKING, const
from wristwake.kernels.policy import AGE, DISTANCE, LOG_PRICE_ZERO, PRICE

if TYPE_CHECKING:
    from typing import Any

# A sensor's words. A trained table holds those before its slot.
LAG = const(0)  # records over which the second drift's effort is smoothed
PATIENCE = const(1)  # a reading corrects the weights by one part in so many
TERM_WEIGHTS = const(2)  # of the drifts, then of the age
POLICY_SLOT = const(6)
ONLY_SOONER = const(7)  # the table's own choice stands, unless motion calls for a shorter distance
_SEEN_LOSS = const(8)  # at the last reading
_SEEN_AGE = const(9)
_SMOOTHED = const(10)  # in 64ths. It starts from rest, so a wearer who is moving gets a second reading soon
EFFORTS = const(13)
_HELD = const(16)  # the efforts at the last reading
_TERMS = const(19)
WORDS = const(23)

DRIFTS = const(3)
_FIRST_EFFORT = const(42)  # among the window features: the running means of the slow motion's size, and of the range
_END_EFFORT = const(48)
_MEAN_RECORDS = const(4)  # over which those run
DRIFT_SHIFT = const(10)  # from a weight times a squared drift to a loss
AGE_SHIFT = const(4)
MOST_WEIGHT = const(32767)
MOST_DRIFT = const(180)
_MOST_LOSS = const(0xFFFFF)
_MOST_RATIO = const(32)  # of a true loss to the predicted one
SPAN_STEPS = const(190)  # so a change across the whole span loses 8.8 bits, as it does in a trained encoder
LEAST_SPAN = const(64)
SEEN_A_COLUMN = const(4)
_DEAR = const(1024)  # between log prices: 16 times the cost of watching the motion


def effort_in(features: "Any") -> int:
    effort = 0
    for at in range(_FIRST_EFFORT, _END_EFFORT):
        effort += int(features[at])
    return effort >> 2


# Call once a record.
def smooth(own: "Any", effort: int) -> None:
    own[EFFORTS] = effort
    for term in range(1, DRIFTS):
        lag, smoothed = own[LAG] * (2 * term - 1), own[_SMOOTHED + term]
        smoothed += ((effort << 6) - smoothed) // lag
        own[_SMOOTHED + term] = smoothed
        # The effort is a running mean already. This undoes the delay that smoothing it again would add.
        ahead = ((effort << 6) - smoothed) * (_MEAN_RECORDS - 1) // max(lag - 1, _MEAN_RECORDS - 1)
        own[EFFORTS + term] = smoothed + ahead >> 6


# The loss that this value shows in one of a sensor's columns. `seen` holds its last, least and greatest value, and its
# unit, from `at`. A change counts against the span that training found. With none, it counts against the span of the
# recent values, or until that has opened up against half their size or 64 units. The unit is 1, or the usual change if
# that is less, so that degrees do as well as millionths of one. Whole numbers never meet a float here.
def change_of(seen: "Any", at: int, value: "Any", span: "Any") -> int:
    change, unit = abs(value - seen[at]), seen[at + 3]
    low = min(value, seen[at + 1] + max(value - seen[at + 1], 0) // (LEAST_SPAN * unit) * unit)
    high = max(value, seen[at + 2] - max(seen[at + 2] - value, 0) // (LEAST_SPAN * unit) * unit)
    size = max(high, -low)
    span = span or max(high - low, min(size / 2 if size % 1 else size // 2, LEAST_SPAN * unit))
    steps = int(min(change, span) * SPAN_STEPS // span) if span else 0
    seen[at], seen[at + 1], seen[at + 2] = value, low, high
    if 0 < min(change, unit) < 1:
        seen[at + 3] = min(unit**0.5 * change**0.5, 1.25 * unit, 1)  # slow to rise, so that news stays news
    return steps * steps


# A reading came `age` records after the one before. An age of 0 teaches nothing.
def note(own: "Any", loss: int, age: int) -> None:
    own[_SEEN_LOSS] = min(loss, _MOST_LOSS)
    own[_SEEN_AGE] = age


# Call once a record, after the policy's plan. `motion_slot` is the accelerometer's, or 0.
def replan(own: "Any", state: "Any", effort: int, longest: int, motion_slot: int) -> None:
    slot = own[POLICY_SLOT]
    if motion_slot and state[slot + PRICE] >= state[motion_slot + PRICE] + _DEAR:
        state[motion_slot + DISTANCE] = 1
    smooth(own, effort)
    from_motion = 0
    for term in range(DRIFTS):
        drift = min(abs(own[EFFORTS + term] - own[_HELD + term]), MOST_DRIFT)
        own[_TERMS + term] = min(own[TERM_WEIGHTS + term] * drift * drift >> DRIFT_SHIFT, _MOST_LOSS)
        from_motion += own[_TERMS + term]
    if not state[slot + AGE]:
        if 0 < own[_SEEN_AGE] <= 2 * longest:
            _correct(own, from_motion)
        for term in range(DRIFTS):
            own[_HELD + term] = own[EFFORTS + term]
        from_motion = 0
    if own[ONLY_SOONER]:
        state[slot + DISTANCE] = _distance(from_motion, 0, state[slot + PRICE], state[slot + DISTANCE])
    else:
        state[slot + DISTANCE] = _distance(from_motion, own[TERM_WEIGHTS + DRIFTS], state[slot + PRICE], longest)


# Each weight takes its share of the blame.
def _correct(own: "Any", from_motion: int) -> None:
    own[_TERMS + DRIFTS] = min(own[TERM_WEIGHTS + DRIFTS] * own[_SEEN_AGE] >> AGE_SHIFT, _MOST_LOSS) + 1
    predicted = from_motion + own[_TERMS + DRIFTS]
    excess = min((own[_SEEN_LOSS] << 4) // predicted, _MOST_RATIO << 4) - 16
    for term in range(DRIFTS + 1):
        weight = own[TERM_WEIGHTS + term]
        blamed = weight * ((own[_TERMS + term] << 6) // predicted)
        weight += (blamed * excess // own[PATIENCE] + 512) >> 10
        own[TERM_WEIGHTS + term] = min(max(weight, 1), MOST_WEIGHT)


# A loss that grows evenly is best ended when it, times its age, is twice the price.
def _distance(from_motion: int, age_weight: int, log_price: int, furthest: int) -> int:
    octaves = min(((log_price - LOG_PRICE_ZERO) >> 8) + 5, 21)  # a bit is 2^12, and the mantissa 2^8
    mantissa = 256 + (log_price & 255)
    twice_price = mantissa << octaves if octaves > 0 else mantissa >> min(-octaves, 9)
    distance = 1
    while distance < furthest:
        middle = (distance + furthest) >> 1
        if middle * (from_motion + (age_weight * middle >> AGE_SHIFT)) >= twice_price:
            furthest = middle
        else:
            distance = middle + 1
    return distance
