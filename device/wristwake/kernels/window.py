"""Statistics of a window of samples, gathered as they arrive, and their memory. Each feature is a byte.

Three low-pass filters split each axis into a fast, a middle and a slow band. Sizes are mean absolute values, taken as
logarithms over a floor that hides a sensor's noise and step. The state holds next to nothing negative, since
x86-64 viper loads without a sign.
"""

from shared_spec.portable import TYPE_CHECKING, const, micropython, ptr8, ptr16, ptr32

if TYPE_CHECKING:
    from typing import Any

WINDOW_SAMPLES = const(64)
GYRO_SAMPLES = const(48)  # a gyroscope that is switched on with a window has time to start

# Features: the last window's, their running means, the first few's running spreads, and the long memory.
BASE_FEATURES = const(36)
_SPREAD_FEATURES = const(12)
_MEMORY_FEATURES = const(6)
FEATURES = const(2 * BASE_FEATURES + _SPREAD_FEATURES + _MEMORY_FEATURES)
# The gyroscope's follow the accelerometer's. Then come their age, and the spectrum's features.
GYRO_AGE = const(2 * FEATURES)
FIRST_SPECTRAL = const(GYRO_AGE + 1)
ALL_FEATURES = const(FIRST_SPECTRAL + 10)

# Where a kind of feature starts among a window's. Each has X, Y and Z, until the last three.
_POSE = const(0)
_FAST_SIZE = const(3)
_SLOW_SIZE = const(6)
_RANGE = const(9)
_MIDDLE_SHARE = const(12)
_BEND_SHARE = const(15)
_PEAKINESS = const(18)
_SKEW = const(21)
_SLOW_TOGETHER = const(24)
_FAST_TOGETHER = const(27)
_SLOW_SHARE = const(30)
_LULL = const(33)
_UNEVENNESS = const(34)
_BURST = const(35)

# The state. A name is one word, or three from _LAST on: X, Y and Z.
FILLED = const(0)
LENGTH = const(1)  # of a window; 0 pauses
UNFINISHED = const(2)  # what gather returns for a window that is not full
_PRIMED = const(3)
POOLED = const(4)  # windows in the running means, up to 3
_REMEMBERS = const(5)
_LAST = const(6)
_STEP = const(9)
_LOW1 = const(12)
_LOW2 = const(15)
_LOW3 = const(18)
_HELD = const(21)  # the fast band at the last even sample
_HELD_SLOW = const(24)  # at the last odd one
_SUM = const(27)
_HIGHEST = const(30)
_DEEPEST = const(33)  # the lowest value, counted down from _TOP
_FAST = const(36)
_BEND = const(39)
_PEAK = const(42)
_MIDDLE = const(45)
_SLOW = const(48)
_TOGETHER = const(51)  # |a + b| of this axis and the next, fast band then slow
_APART = const(57)  # |a - b|
_EIGHTHS = const(63)  # the fast band of all axes, in each eighth of the window
_EIGHTH = const(71)  # their mean
_MEMORY_LOGS = const(72)
_SPREAD_LOGS = const(77)
_NOW = const(89)
_MEANS = const(125)
_SPREADS = const(161)
_STIR = const(173)  # how much the wrist has moved in about 40 s, 3 minutes and 11 minutes
_STIR_AT_TURN = const(176)  # the last of those, when it last turned over
_RESTING = const(177)  # windows since it moved
_OFF_AXIS = const(178)
STATE_WORDS = const(179)

_TOP = const(0x80000)  # filters work in eighths of a count, around _TOP / 2
_CENTRE = const(8192)  # features are pooled in 64ths, around 128
_SIGN = const(0x800000)  # set in any negative value here; testing it is cheaper than a comparison
_POOLED_MOST = const(16383)
# The features that change sign with X: its pose, its skew, and how it moves with Y and with Z.
_MIRRORED = const(1 << _POSE | 1 << _SKEW | 5 << _SLOW_TOGETHER | 5 << _FAST_TOGETHER)

_SHORT_GAP_SAMPLES = const(75)
_LONG_GAP_SAMPLES = const(1500)
_GYRO_AGE_STEP = const(16)
_GYRO_ABSENT = const(255)

# A window's widest range, in eighths of a mg.
_FLICKER = const(60 * 8)  # a coarse sensor may show this much at rest
_ENDS_REST = const(92 * 8)
_FULL_STIR = const(1024)  # above the flicker
_TURN = const(350 * 8)
_LONGEST_REST = const(4000 << 6)

# As the last two features give them.
_RESTED_80_MIN = const(219)
_LEVEL = const(60)  # the two other axes read under 120 mg between them


# Takes samples from `done` on. Returns the next one's number if they complete a window, else state[UNFINISHED].
# Pass 0 for `axis` and `value`: they are arguments only because the first two get Xtensa's registers. For the same
# reason `value` holds whatever is being worked on; every other variable has one meaning.
@micropython.viper
def gather(axis: int, value: int, state: ptr32, samples: ptr16, done: int, count: int) -> int:
    filled = int(state[FILLED])
    end = int(state[LENGTH])
    while done < count and filled < end:
        source = done * 3
        primed = int(state[_PRIMED])
        eighth = axis = 0
        while axis - 3:
            value = ((samples[source + axis] & 0xFFFF) ^ 0x8000) << 3
            if not primed:
                state[axis + _LAST] = state[axis + _LOW1] = state[axis + _LOW2] = state[axis + _LOW3] = value
                state[axis + _STEP] = state[axis + _HELD] = state[axis + _HELD_SLOW] = _TOP
            state[axis + _SUM] = state[axis + _SUM] + value
            low = (state[axis + _LOW1] + value) >> 1
            state[axis + _LOW1] = low
            fast = value - low
            step = state[axis + _LAST] - value + _TOP
            state[axis + _LAST] = value
            value = state[axis + _STEP] - step
            state[axis + _STEP] = step
            if value & _SIGN:
                value = 0 - value
            state[axis + _BEND] = state[axis + _BEND] + value
            value = fast
            if value & _SIGN:
                value = 0 - value
            state[axis + _FAST] = state[axis + _FAST] + value
            eighth += value
            if (state[axis + _PEAK] - value) & _SIGN:
                state[axis + _PEAK] = value
            value = low
            if (state[axis + _HIGHEST] - value) & _SIGN:
                state[axis + _HIGHEST] = value
            if (state[axis + _DEEPEST] + value - _TOP) & _SIGN:
                state[axis + _DEEPEST] = _TOP - value
            value = (state[axis + _LOW2] * 3 + value + 2) >> 2
            state[axis + _LOW2] = value

            # The slower statistics take turns. Each turn pairs up the band that the other left in _HELD.
            if filled & 1:
                lowest = (state[axis + _LOW3] * 3 + value + 2) >> 2
                state[axis + _LOW3] = lowest
                value -= lowest
                state[axis + _HELD_SLOW] = value + _TOP
                total_at = axis + _SLOW
                held = axis + _HELD
            else:
                state[axis + _HELD] = fast + _TOP
                value -= low
                total_at = axis + _MIDDLE
                held = axis + _HELD_SLOW
            if value & _SIGN:
                value = 0 - value
            state[total_at] = state[total_at] + value
            if primed:
                value = int(state[held - 2 if axis & 2 else held + 1])
                apart = state[held] - value
                value = state[held] + value - 2 * _TOP
                if value & _SIGN:
                    value = 0 - value
                total_at = held + (_TOGETHER - _HELD)
                state[total_at] = state[total_at] + value
                value = apart
                if value & _SIGN:
                    value = 0 - value
                total_at = held + (_APART - _HELD)
                state[total_at] = state[total_at] + value
            axis += 1
        value = (filled >> 3) + _EIGHTHS
        state[value] = state[value] + eighth
        state[_PRIMED] = 1
        done += 1
        filled += 1
    if filled == state[FILLED] or filled < end:
        done = int(state[UNFINISHED])
    state[FILLED] = filled
    return done


# Turns a full window into features[first : first + FEATURES], and starts the next.
def describe(state: ptr32, accel_state: ptr32, features: ptr8, first: int) -> None:
    remember(state, close(state))
    # The floors, in eighths of a count: 30 for a reach, 20 for a peak, and 6 (12 for a bend) for each sample summed.
    take_logs(0, _HIGHEST, _FAST, 0, 240, state)
    take_logs(0, _FAST, _BEND, 0, 3072, state)
    take_logs(0, _BEND, _PEAK, 0, 6144, state)
    take_logs(0, _PEAK, _MIDDLE, 0, 160, state)
    take_logs(0, _MIDDLE, _EIGHTHS, 0, 1536, state)
    take_logs(0, _EIGHTHS, _MEMORY_LOGS, 0, 1152, state)
    take_logs(0, _MEMORY_LOGS, _SPREAD_LOGS, _STIR - _MEMORY_LOGS, 1024, state)
    pool(state)
    take_logs(0, _SPREAD_LOGS, _NOW, _SPREADS - _SPREAD_LOGS, 128, state)
    write(0, 0, state, features, first, accel_state[_MEANS])
    discard(state)


# After the accelerometer's. Without a full window the last features stay, ageing, and in 16 windows become zeros.
def describe_gyro(state: ptr32, accel_state: ptr32, features: ptr8) -> None:
    if state[FILLED] == GYRO_SAMPLES:
        describe(state, accel_state, features, FEATURES)
        features[GYRO_AGE] = 0
    else:
        discard(state)
        if accel_state[POOLED] > 1 and state[POOLED] and features[GYRO_AGE] <= _GYRO_ABSENT - _GYRO_AGE_STEP:
            features[GYRO_AGE] += _GYRO_AGE_STEP
            state[POOLED] = 1
        else:
            for at in range(FEATURES, GYRO_AGE):
                features[at] = 0
            features[GYRO_AGE] = _GYRO_ABSENT
            state[POOLED] = 0
    state[_PRIMED] = 0


# After a gap. A few lost samples cost nothing; over three seconds, the running means; over a minute, the memory.
def resume(state: ptr32, lost_samples: int) -> None:
    state[_PRIMED] = 0
    if lost_samples > _SHORT_GAP_SAMPLES:
        discard(state)
        state[POOLED] = 0
    if lost_samples > _LONG_GAP_SAMPLES:
        state[_REMEMBERS] = 0


# For a model with no `off-wrist`: whether the watch has lain longer than a sleeper does, or is level and not `asleep`.
def lies_alone(features: "Any", awake: "Any") -> "Any":
    return (features[FEATURES - 2] >= _RESTED_80_MIN) | (features[FEATURES - 1] < _LEVEL) & awake


# Works out the pose and the ranges, and returns the widest.
@micropython.viper
def close(state: ptr32) -> int:
    at = widest = lean = steepest = fast = 0
    while at < 3:
        mean = state[at + _SUM] >> 6
        above = state[at + _HIGHEST] - mean
        below = state[at + _DEEPEST] + mean - _TOP
        state[at + _HIGHEST] = above if above > 0 else 0
        state[at + _DEEPEST] = below if below > 0 else 0
        span = above + below
        state[at + (_NOW + _RANGE)] = span >> 1
        if span > widest:
            widest = span
        mean -= _TOP >> 1
        state[at + (_NOW + _POSE)] = ((mean * 13) >> 4) + _CENTRE
        if mean < 0:
            mean = 0 - mean
        lean += mean
        if mean > steepest:
            steepest = mean
        fast += state[at + _FAST]
        at += 1
    state[_OFF_AXIS] = (lean - steepest) >> 4
    state[_EIGHTH] = fast >> 3
    return widest


def remember(state: ptr32, widest: int) -> None:
    if not state[_REMEMBERS]:
        state[_STIR] = state[_STIR + 1] = state[_STIR + 2] = state[_STIR_AT_TURN] = _FULL_STIR // 2 << 8
        state[_RESTING] = 0
        state[_REMEMBERS] = 1
    if widest > _TURN:
        state[_STIR_AT_TURN] = state[_STIR + 2]
    if widest > _ENDS_REST:
        state[_RESTING] = 0
    elif state[_RESTING] < _LONGEST_REST:
        state[_RESTING] += 1 << 6
    moved = (0 if widest < _FLICKER else _FULL_STIR if widest > _FLICKER + _FULL_STIR else widest - _FLICKER) << 8
    for at in range(3):
        state[at + _STIR] += (moved - state[at + _STIR]) >> (2 * at + 4)


# state[at] = log(state[at + source_after] + floor), 64 to the octave, on straight lines between the powers of two.
# Pass 0 for `value`.
@micropython.viper
def take_logs(value: int, at: int, end: int, source_after: int, floor: int, state: ptr32) -> int:
    while at < end:
        value = state[at + source_after] + floor
        log = 0
        while value >> 10:
            value >>= 4
            log += 256
        while value >> 7:
            value >>= 1
            log += 64
        state[at] = value + log
        at += 1
    return at


# Each constant brings a feature's usual values into the range of a byte.
@micropython.viper
def pool(state: ptr32) -> int:
    at = 0
    while at < 3:
        fast = int(state[at + _FAST])
        middle = int(state[at + _MIDDLE])
        slow = int(state[at + _SLOW])
        state[at + (_NOW + _FAST_SIZE)] = (fast - 400) * 28
        state[at + (_NOW + _SLOW_SIZE)] = (slow - 336) * 28
        state[at + (_NOW + _MIDDLE_SHARE)] = (middle - fast + 128) * 80
        state[at + (_NOW + _BEND_SHARE)] = (state[at + _BEND] - fast + 32) << 6
        state[at + (_NOW + _PEAKINESS)] = (state[at + _PEAK] - fast + 352) << 6
        state[at + (_NOW + _SKEW)] = (state[at + _HIGHEST] - state[at + _DEEPEST] + 128) << 6
        state[at + (_NOW + _SLOW_TOGETHER)] = (state[at + (_TOGETHER + 3)] - state[at + (_APART + 3)] + 128) << 6
        state[at + (_NOW + _FAST_TOGETHER)] = (state[at + _TOGETHER] - state[at + _APART] + 128) << 6
        state[at + (_NOW + _SLOW_SHARE)] = (slow - middle + 128) << 6
        at += 1
    lull = burst = total = 0
    at = _EIGHTHS
    while at < _EIGHTH:
        value = state[_EIGHTH] - state[at]
        if value > lull:
            lull = value
        if value < burst:
            burst = value
        total += value
        at += 1
    state[_NOW + _LULL] = lull << 6
    state[_NOW + _UNEVENNESS] = (total + 16) << 5
    state[_NOW + _BURST] = burst * -128

    # The first windows count for more, so that the means start from what is seen.
    shift = int(state[POOLED])
    shift = shift if shift < 2 else 2
    state[POOLED] = shift + 1
    at = 0
    while at < BASE_FEATURES:
        value = int(state[at + _NOW])
        value = 0 if value & _SIGN else _POOLED_MOST if value > _POOLED_MOST else value
        state[at + _NOW] = value
        state[at + _MEANS] += (value - state[at + _MEANS]) >> shift
        if at < _SPREAD_FEATURES:
            away = value - state[at + _MEANS]
            away = away if away > 0 else 0 - away
            state[at + _SPREADS] += (away - state[at + _SPREADS]) >> (2 if shift == 2 else 0)
        at += 1
    return shift


# X is mirrored so that its running mean is positive: one model then fits both wrists. Pass 0 for `at` and `value`.
@micropython.viper
def write(at: int, value: int, state: ptr32, features: ptr8, first: int, mean_x: int) -> int:
    mirrored = _MIRRORED if mean_x < _CENTRE else 0
    while at < FEATURES:
        if at < 2 * BASE_FEATURES:
            value = state[at + _NOW] >> 6
            base = at if at < BASE_FEATURES else at - BASE_FEATURES
            if base < _SLOW_SHARE and (mirrored >> base) & 1:
                value = 255 - value
        elif at < FEATURES - _MEMORY_FEATURES:
            value = ((state[at + (_SPREAD_LOGS - 2 * BASE_FEATURES)] - 128) * 5) >> 3
        elif at < FEATURES - 1:
            value = (state[at + (_MEMORY_LOGS + _MEMORY_FEATURES - FEATURES)] - 320) >> 1
        else:
            value = int(state[_OFF_AXIS])
        features[first + at] = 255 if value > 255 else value
        at += 1
    return at


@micropython.viper
def discard(state: ptr32) -> int:
    at = _SUM
    while at < _EIGHTH:
        state[at] = 0
        at += 1
    state[FILLED] = 0
    return at
