"""The glance kernels in order. The watch and the companion both decide through this one function."""

from shared_spec.portable import micropython, ptr16, ptr32
from wristwake.kernels.features import SPEC_HALFWORDS, compute
from wristwake.kernels.glance import (
    ASK_FLICK,
    ASK_HOLD,
    ASK_TREES,
    GATE_AGE,
    RAISED,
    SCORE,
    SCORE_OFFSET,
    TAUGHT_TREES,
    THRESHOLD,
    flick,
    hold,
    light,
    push,
    scan,
)
from wristwake.kernels.trees import walk


# Returns the last screen event in the batch, or 0.
@micropython.native
def judge(state: ptr32, specs: ptr16, forest: ptr16, features: ptr32, samples: ptr16, count: int) -> int:
    event = 0
    done = 0
    while done < count:
        done = push(state, samples, done, count)
        asked = scan(state, specs)
        while asked:
            if asked & ASK_FLICK and flick(state, specs):
                light(state, 1)
                event = event if asked & ASK_HOLD else RAISED
            elif asked & ASK_HOLD:
                event = hold(state, specs) or event
            elif asked & ASK_TREES:
                compute(0, 0, state, specs, features)
                taught = specs[specs[0] * SPEC_HALFWORDS + 1 + TAUGHT_TREES]
                left_out = taught if state[GATE_AGE] else 0
                state[SCORE] = walk(taught - left_out, left_out, forest, features) + SCORE_OFFSET
                if state[SCORE] > state[THRESHOLD]:
                    event = light(state, 1)
            asked = scan(state, specs)
    return event
