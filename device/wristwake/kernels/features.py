"""The feature bank. A model lists the features that its trees use, and only those are computed.

specs[0] is their number; four halfwords describe each: statistic | series << 4 | from_gate << 8, a lag in samples,
log2 of the window's length, and a right shift that brings the result into 11 bits around FEATURE_ZERO.
A series is a sum of axes (bits 0-2) or the jerk (bit 3).
"""

from shared_spec.portable import const, micropython, ptr16, ptr32

# The numbers are chosen so that one bit picks each branch below: viper tests a bit far faster than it compares.
MEAN = const(0)  # of the window that ends `lag` ago
CHANGE = const(1)  # first difference: the newest window's mean less that one
BEND = const(3)  # second difference, over twice the lag
MAGNITUDE = const(4)  # MEAN and CHANGE again, as the length of a vector
POSE_CHANGE = const(5)
DEVIATION = const(8)  # these four visit each sample of the window
RSI = const(9)  # the rises' share of all steps
LOWEST = const(10)
HIGHEST = const(11)
GATE_AGE = const(12)
SLOW = const(13)  # a mean over 10-20 s; the lag picks jerk, turning or false starts
DIFFERENCE = const(14)  # of two earlier features, whose numbers stand in place of lag and length

FEATURE_ZERO = const(1024)
SPEC_HALFWORDS = const(4)

# A spec's halfwords, counted from specs[number * SPEC_HALFWORDS].
_KIND = const(1)
_LAG = const(2)
_SCALE = const(3)
_SHIFT = const(4)

# The bits of a kind. What the lowest three mean depends on those above them.
_NOT_OF_MEANS = const(8)
_AS_CHANGE = const(1)  # of means
_AS_BEND = const(2)
_AS_LENGTH = const(4)
_WINDOWLESS = const(4)  # not of means
_IS_DIFFERENCE = const(2)  # windowless
_IS_SLOW = const(1)
_IS_EXTREME = const(2)  # over each sample of a window
_IS_HIGHEST = const(1)
_IS_RSI = const(1)
_SERIES_SHIFT = const(4)
_SERIES_MASK = const(15)
_WITH_X = const(16)
_WITH_Y = const(32)
_WITH_Z = const(64)
_FROM_GATE = const(256)

# As in glance.py and trees.py: viper inlines only a module's own constants.
_CURSOR = const(1)
_GATE_AGE = const(2)
_SLOW = const(3)
_SLOW_SHIFT = const(8)
_RING = const(30)
_RING_MASK = const(511)
_SAMPLE_WORDS = const(4)
_SAMPLE_SHIFT = const(2)
_SUM_MASK = const(0xFFFFF)
_SUM_SIGN = const(0x80000)
_FEATURE_SHIFT = const(5)

_FEATURE_BITS = const(11)
_HIGHEST_FEATURE = const(2047)
_MIRROR_WORDS = const(160)  # 40 samples
_COARSE_SHIFT = const(2)  # squares are of units of 4 mg, to stay within 31 bits
_RSI_WHOLE = const(256)
_RSI_PADDING_MG = const(64)  # keeps sensor noise from reading as a trend
_NEGATIVE = const(24)  # a value shifted so far is 0 unless it was negative, which is quicker than a comparison
_NEGATIVE_SQUARE = const(29)


# Viper keeps two locals in registers, and calls between kernels are dear: hence one function, whose first two arguments
# (pass 0, 0) are scratch. `at` is a place in an array, and `total` a sum on its way to `value`. Where marked, `at` is
# borrowed for something else: names of their own would cost 2% more instructions.
@micropython.viper
def compute(at: int, total: int, state: ptr32, specs: ptr16, features: ptr32) -> int:
    now = int(state[_CURSOR])
    # X is mirrored so that its recent mean is negative, as on a left arm coming up: one model then fits both wrists.
    mirror = 1 if (state[_RING + now] - state[_RING + ((now - _MIRROR_WORDS) & _RING_MASK)]) & _SUM_SIGN else -1
    number = 0
    while number - specs[0]:
        at = number * SPEC_HALFWORDS
        kind = int(specs[at + _KIND])
        lag = int(specs[at + _LAG])
        scale = int(specs[at + _SCALE])
        shift = int(specs[at + _SHIFT])
        value = 0
        square = 0
        if kind & _FROM_GATE:
            lag += state[_GATE_AGE]
        at = (now - (lag << _SAMPLE_SHIFT)) & _RING_MASK
        end = at
        start = (at - (_SAMPLE_WORDS << scale)) & _RING_MASK
        if not kind & _NOT_OF_MEANS:
            channels = (kind >> _SERIES_SHIFT) & _SERIES_MASK
            at = _RING
            sign = mirror
            while channels:
                if channels & 1:
                    total = state[end + at] - state[start + at]
                    if kind & _AS_CHANGE:
                        if kind & _AS_BEND:
                            total += total - state[((end - (lag << _SAMPLE_SHIFT)) & _RING_MASK) + at]
                            total += state[((start - (lag << _SAMPLE_SHIFT)) & _RING_MASK) + at]
                        total = state[now + at] - state[((now - (_SAMPLE_WORDS << scale)) & _RING_MASK) + at] - total
                    total = sign * (((total + _SUM_SIGN) & _SUM_MASK) - _SUM_SIGN) >> scale
                    if kind & _AS_LENGTH:
                        total >>= _COARSE_SHIFT
                        square = square + total * total
                    else:
                        value = value + total
                channels >>= 1
                sign = 1
                at += 1
        elif kind & _WINDOWLESS:
            if kind & _IS_DIFFERENCE:
                value = (features[lag] - features[scale]) >> _FEATURE_SHIFT
            else:
                value = state[_SLOW + lag] >> _SLOW_SHIFT if kind & _IS_SLOW else int(state[_GATE_AGE])
        else:
            rises = 0
            falls = 0
            last_sample = 0
            last_sum = 0
            step = 0
            steps = (1 << scale) + 1
            while step - steps:
                at = ((start + (step << _SAMPLE_SHIFT)) & _RING_MASK) + _RING
                total = state[at] * mirror if kind & _WITH_X else 0
                if kind & _WITH_Y:
                    total += state[at + 1]
                if kind & _WITH_Z:
                    total += state[at + 2]
                at = ((total - last_sum + _SUM_SIGN) & _SUM_MASK) - _SUM_SIGN  # borrowed, for the sample
                last_sum = total
                if not step:
                    pass
                elif kind & _IS_EXTREME:
                    if not step >> 1 or ((value - at) if kind & _IS_HIGHEST else (at - value)) >> _NEGATIVE:
                        value = at
                elif kind & _IS_RSI:
                    total = at - last_sample if step >> 1 else 0
                    last_sample = at
                    if total >> _NEGATIVE:
                        falls = falls - total
                    else:
                        rises = rises + total
                else:
                    at >>= _COARSE_SHIFT
                    value = value + at
                    square = square + at * at
                step += 1
            if kind & _IS_EXTREME:
                pass
            elif kind & _IS_RSI:
                # Long division, until the quotient's leading 1 has moved past its eight bits.
                at = rises + falls + 2 * _RSI_PADDING_MG  # borrowed, for the divisor
                total = rises + _RSI_PADDING_MG
                value = 1
                while not value & _RSI_WHOLE:
                    total <<= 1
                    value <<= 1
                    if not (total - at) >> _NEGATIVE:
                        total -= at
                        value += 1
                value -= _RSI_WHOLE
            else:
                total = value  # the window's sum, squared in two parts to stay within 31 bits
                value = 0
                square = (square - (total >> scale) * total - ((total & ((1 << scale) - 1)) * total >> scale)) >> scale
        if square > 0:
            # The square root, a bit at a time.
            at = 1024 if square >> 16 else 128  # borrowed, for the bit
            total = 0
            while at:
                total += at
                if (square - total * total) >> _NEGATIVE_SQUARE:
                    total -= at
                at >>= 1
            value = total << _COARSE_SHIFT
        total = (value >> shift) + FEATURE_ZERO
        if total >> _FEATURE_BITS:
            total = 0 if total < 0 else _HIGHEST_FEATURE
        features[number] = total << _FEATURE_SHIFT
        number += 1
    return number
