"""Follows the wrist: the ring of recent motion, the gate in front of the trees, the screen and the batch size.

Everything in `state` is non-negative, because 64-bit viper loads words without their sign. The ring holds running
sums of X, Y, Z and jerk, modulo 2^20, so the mean of any window costs two loads.
"""

from shared_spec.portable import const, micropython, ptr16, ptr32

RAISED = const(1)
LOWERED = const(2)
TIMED_OUT = const(3)
ASK_TREES = const(-1)  # what else scan() stops for
ASK_HOLD = const(-2)

# Indices into the state. features.py repeats those that it reads, since viper inlines only a module's own constants.
HEAD = const(0)  # ring position of the newest sample
CURSOR = const(1)  # and of the one being judged
GATE_AGE = const(2)  # samples since the gate opened; 0 while it is shut
_SLOW_JERK = const(3)  # three slow means, each times 256
_SLOW_TURN = const(4)
_FALSE_STARTS = const(5)  # gate openings that lit nothing
PRIMED = const(6)
LIT_SAMPLES = const(7)  # until the time-out; 0 while dark
TIMEOUT_SAMPLES = const(8)
THRESHOLD = const(9)  # plus SCORE_OFFSET
SCORE = const(10)  # the latest, plus SCORE_OFFSET
BATCH_SAMPLES = const(11)
STILL_SAMPLES = const(12)
_VIEW_SAMPLES = const(13)  # since the face first came into view with the screen lit; kept until the gate shuts
_HELD = const(14)  # the pose of the look: X, Y and Z, plus _POSE_OFFSET
_LAST = const(17)  # the previous sample, likewise
RING = const(20)
STATE_WORDS = const(532)

SCORE_OFFSET = const(0x20000)
STRIDE = const(2)  # every second sample is judged: no batch is shorter

_PUSH_SAMPLES = const(16)  # of the ring's 128
_HISTORY_SAMPLES = const(90)  # further than any feature in the bank looks back
_RING_MASK = const(511)
_SUM_MASK = const(0xFFFFF)
_SUM_SIGN = const(0x80000)
_POSE_OFFSET = const(4096)
_RANGE_MG = const(4000)
_SAMPLE_WORDS = const(4)
_JERK = const(3)  # its word in a sample
_SHORT_SIGN = const(0x8000)
_SHORT_MASK = const(0xFFFF)
_NEGATIVE = const(24)  # a value shifted so far is 0 unless it was negative, which is quicker than a comparison
_HUGE = const(0x10000000)

# A pose is the mean of four samples, or for hold() of eight: a stride's jolt can throw four anywhere.
_POSE_WORDS = const(16)
_POSE_SHIFT = const(2)
_STEADY_POSE_WORDS = const(32)
_STEADY_POSE_SHIFT = const(3)
_LAG_STEP_WORDS = const(48)
_LONGEST_LAG_WORDS = const(112)

# The slow means start as those of the median waking moment, so that a start is neither a strict nor a lenient time.
_SLOW_SHIFT = const(8)
_USUAL_JERK = const(120 << _SLOW_SHIFT)
_USUAL_TURN = const(150 << _SLOW_SHIFT)
_USUAL_FALSE_STARTS = const(6 << _SLOW_SHIFT)
_FALSE_START = const(16 << _SLOW_SHIFT)

# In view: the forearm is near level, and the face is up or, for someone lying down, turned towards them.
_VIEW_X_MG = const(630)
_VIEW_Y_MG = const(-230)
_VIEW_FACING_MG = const(450)
_CHANGE_MG = const(400)
_MOVING_MG = const(150)
_OLDEST_GATE = const(32)

# The screen goes out when the wrist leaves the view by this margin, or turns from the pose that it settled in.
_OUT_X_MG = const(700)
_OUT_Y_MG = const(-280)
_OUT_FACING_MG = const(300)
_SETTLE_SAMPLES = const(14)
_TURNED_BACK_MG = const(300)
_TURNED_BACK_Y_MG = const(150)
_TURNED_EIGHTHS = const(5)  # the tangent of the angle
_DRIFT_SHIFT = const(4)

_GATE_BATCH = const(2)
_TURNING_BATCH = const(4)
_MOVING_BATCH = const(6)
_STILL_BATCH = const(10)
_RESTING_BATCH = const(14)
_LIT_BATCH = const(4)
_URGENT_GATE_SAMPLES = const(12)
_STILL_FROM_SAMPLES = const(6)
_RESTING_FROM_SAMPLES = const(50)


# Adds some of samples first .. end - 1 to the ring, and returns the next.
@micropython.viper
def push(state: ptr32, samples: ptr16, first: int, end: int) -> int:
    if end > first + _PUSH_SAMPLES:
        end = first + _PUSH_SAMPLES
    head = int(state[HEAD])
    while end - first:
        previous = RING + head
        head = (head + _SAMPLE_WORDS) & _RING_MASK
        jerk = 0
        axis = 0
        while axis - 3:
            value = ((samples[first * 3 + axis] + _SHORT_SIGN) & _SHORT_MASK) - _SHORT_SIGN
            if (value + 2048) >> 12:  # beyond 2 g, which is rare
                value = _RANGE_MG if value > _RANGE_MG else value if value > 0 - _RANGE_MG else 0 - _RANGE_MG
            state[RING + head + axis] = (state[previous + axis] + value) & _SUM_MASK
            if state[PRIMED]:
                step = value + _POSE_OFFSET - state[_LAST + axis]
                jerk += 0 - step if step >> _NEGATIVE else step
            else:
                # The first sample after a start or a gap stands in for its own history.
                back = (head - _SAMPLE_WORDS) & _RING_MASK
                while back - ((head - _SAMPLE_WORDS * _HISTORY_SAMPLES) & _RING_MASK):
                    state[RING + back + axis] = (
                        state[RING + ((back + _SAMPLE_WORDS) & _RING_MASK) + axis] - value
                    ) & _SUM_MASK
                    state[RING + back + _JERK] = 0
                    back = (back - _SAMPLE_WORDS) & _RING_MASK
            state[_LAST + axis] = value + _POSE_OFFSET
            axis += 1
        state[RING + head + _JERK] = (state[previous + _JERK] + jerk) & _SUM_MASK
        first += 1
        if not state[PRIMED]:
            state[PRIMED] = 1
            state[_SLOW_JERK] = _USUAL_JERK
            state[_SLOW_TURN] = _USUAL_TURN
            state[_FALSE_STARTS] = _USUAL_FALSE_STARTS
    state[HEAD] = head
    return end


# Moves the cursor towards the head, and returns 0 there. It stops early with LOWERED, TIMED_OUT, ASK_TREES or ASK_HOLD.
@micropython.viper
def scan(state: ptr32) -> int:
    at = int(state[CURSOR])
    while (state[HEAD] - at) & _RING_MASK >= _SAMPLE_WORDS * STRIDE:
        at = (at + _SAMPLE_WORDS * STRIDE) & _RING_MASK
        state[CURSOR] = at
        now = RING + at
        then = RING + ((at - _POSE_WORDS) & _RING_MASK)
        side = (((state[now] - state[then] + _SUM_SIGN) & _SUM_MASK) - _SUM_SIGN) >> _POSE_SHIFT
        y = (((state[now + 1] - state[then + 1] + _SUM_SIGN) & _SUM_MASK) - _SUM_SIGN) >> _POSE_SHIFT
        facing = (((state[now + 2] - state[then + 2] + _SUM_SIGN) & _SUM_MASK) - _SUM_SIGN) >> _POSE_SHIFT
        if side < 0:
            side = 0 - side
        if facing < y:
            facing = y
        in_view = side < _VIEW_X_MG and y > _VIEW_Y_MG and facing > _VIEW_FACING_MG

        # How far the pose is from those of 4, 16 and 28 samples ago. Only the first matters while out of view.
        turn = 0
        change = 0
        lag = _POSE_WORDS
        while lag <= (_LONGEST_LAG_WORDS if in_view else _POSE_WORDS):
            newer = RING + ((at - lag) & _RING_MASK)
            older = RING + ((at - lag - _POSE_WORDS) & _RING_MASK)
            distance = 0
            axis = 0
            while axis - 3:
                step = state[now + axis] - state[then + axis] - state[newer + axis] + state[older + axis]
                step = ((step + _SUM_SIGN) & _SUM_MASK) - _SUM_SIGN
                distance += 0 - step if step >> _NEGATIVE else step
                axis += 1
            distance >>= _POSE_SHIFT
            if lag == _POSE_WORDS:
                turn = distance
            if distance > change:
                change = distance
            lag += _LAG_STEP_WORDS

        if turn > _MOVING_MG:
            state[STILL_SAMPLES] = 0
        elif state[STILL_SAMPLES] < _HUGE:
            state[STILL_SAMPLES] += STRIDE
        if in_view and change >= _CHANGE_MG:
            if state[GATE_AGE] < _OLDEST_GATE:
                state[GATE_AGE] += STRIDE
        else:
            if state[GATE_AGE] and not state[_VIEW_SAMPLES]:
                state[_FALSE_STARTS] += _FALSE_START
            state[GATE_AGE] = 0

        if state[LIT_SAMPLES]:
            if state[LIT_SAMPLES] <= STRIDE:
                state[LIT_SAMPLES] = 0
                return TIMED_OUT
            state[LIT_SAMPLES] -= STRIDE
            # A screen lit by a button stays on until the face has been in view.
            if state[_VIEW_SAMPLES] and (side > _OUT_X_MG or y < _OUT_Y_MG or facing < _OUT_FACING_MG):
                state[LIT_SAMPLES] = 0
                return LOWERED
            if in_view or state[_VIEW_SAMPLES]:
                return ASK_HOLD
            continue

        state[_SLOW_JERK] += (((state[now + _JERK] - state[then + _JERK]) & _SUM_MASK) >> 1) - (state[_SLOW_JERK] >> 7)
        state[_SLOW_TURN] += turn - (state[_SLOW_TURN] >> _SLOW_SHIFT)
        state[_FALSE_STARTS] -= state[_FALSE_STARTS] >> _SLOW_SHIFT
        if not state[GATE_AGE]:
            state[_VIEW_SAMPLES] = 0
        elif not state[_VIEW_SAMPLES]:
            state[BATCH_SAMPLES] = _GATE_BATCH if state[GATE_AGE] < _URGENT_GATE_SAMPLES else _TURNING_BATCH
            return ASK_TREES
        if turn > _CHANGE_MG and facing > _VIEW_FACING_MG:
            state[BATCH_SAMPLES] = _TURNING_BATCH
        elif state[STILL_SAMPLES] < _STILL_FROM_SAMPLES:
            state[BATCH_SAMPLES] = _MOVING_BATCH
        else:
            state[BATCH_SAMPLES] = _STILL_BATCH if state[STILL_SAMPLES] < _RESTING_FROM_SAMPLES else _RESTING_BATCH
    return 0


# The second check on a lit screen: returns LOWERED if the wrist has turned away from the pose that it settled in.
@micropython.viper
def hold(state: ptr32) -> int:
    now = RING + state[CURSOR]
    then = RING + ((state[CURSOR] - _STEADY_POSE_WORDS) & _RING_MASK)
    settled = state[_VIEW_SAMPLES] >= _SETTLE_SAMPLES
    along = 0
    across = 0
    last_pose = 0
    last_held = 0
    visit = 0
    while visit < 4:  # X, Y, Z and X again, so that each axis meets the next
        axis = visit if visit < 3 else 0
        pose = (((state[now + axis] - state[then + axis] + _SUM_SIGN) & _SUM_MASK) - _SUM_SIGN) >> _STEADY_POSE_SHIFT
        held = state[_HELD + axis] - _POSE_OFFSET
        # Dot and cross products: the angle between the two poses, however hard the arm is shaken.
        cross = pose * last_held - held * last_pose
        across += cross if cross > 0 else 0 - cross
        if visit:
            along += pose * held
            # The held pose follows a slow drift, so only a movement ends the look.
            state[_HELD + axis] += (pose - held) >> (_DRIFT_SHIFT if settled else 0)
        if visit == 1 and settled and held - pose > _TURNED_BACK_MG and pose < _TURNED_BACK_Y_MG:
            across = _HUGE
        last_pose = pose
        last_held = held
        visit += 1
    if not settled:
        state[_VIEW_SAMPLES] += STRIDE
    elif across > (along >> 3) * _TURNED_EIGHTHS:
        state[LIT_SAMPLES] = 0
        state[_VIEW_SAMPLES] = 0
        return LOWERED
    return 0


@micropython.viper
def light(state: ptr32, by_glance: int) -> int:
    state[LIT_SAMPLES] = state[TIMEOUT_SAMPLES]
    state[BATCH_SAMPLES] = _LIT_BATCH
    state[_VIEW_SAMPLES] = STRIDE * by_glance
    return RAISED
