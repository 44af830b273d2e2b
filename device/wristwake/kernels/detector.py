"""The glance kernels in order. The watch and the companion both decide through this one function."""

from shared_spec.portable import micropython, ptr16, ptr32
from wristwake.kernels.features import compute
from wristwake.kernels.glance import ASK_HOLD, ASK_TREES, SCORE, SCORE_OFFSET, THRESHOLD, hold, light, push, scan
from wristwake.kernels.trees import walk


# Returns the last screen event in the batch, or 0.
@micropython.native
def judge(state: ptr32, specs: ptr16, forest: ptr16, features: ptr32, samples: ptr16, count: int) -> int:
    event = 0
    done = 0
    while done < count:
        done = push(state, samples, done, count)
        found = scan(state)
        while found:
            if found == ASK_TREES:
                compute(0, 0, state, specs, features)
                state[SCORE] = walk(0, 0, forest, features) + SCORE_OFFSET
                if state[SCORE] > state[THRESHOLD]:
                    event = light(state, 1)
            elif found == ASK_HOLD:
                event = hold(state) or event
            else:
                event = found
            found = scan(state)
    return event
