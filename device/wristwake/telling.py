"""Tells a host what the glance kernels made of each batch. On the heap only while `companion live` runs."""

import struct

from shared_spec import protocol
from shared_spec.frame import COUNT_MASK
from shared_spec.portable import TYPE_CHECKING
from wristwake.kernels import glance
from wristwake.kernels.features import SPEC_HALFWORDS

if TYPE_CHECKING:
    from array import array

    from wristwake.link.stream import Stream

# A message is the last sample's number, whether a movement lit the screen, the gate's least change, and these words.
WORDS = (
    glance.ZONE,
    glance.POSE,
    glance.POSE + 1,
    glance.POSE + 2,
    glance.CHANGE_MG,
    glance.LIT_SAMPLES,
    glance.SCORE,
    glance.THRESHOLD,
)
LAYOUT = "<IBHB5H2I"


class Teller:
    def __init__(self, stream: "Stream") -> None:
        self._stream = stream
        self._raised = False
        stream.watch.glance.state[glance.SCORE] = 0
        stream.watch.subscribe("on_glance", self._note_raise, stream)
        stream.watch.subscribe("on_batch", self._tell, stream)

    def _note_raise(self) -> None:
        self._raised = True

    def _tell(self, _samples: "array[int]", _count: int) -> None:
        watch = self._stream.watch
        state, specs = watch.glance.state, watch.glance.specs
        least_change_mg = specs[1 + SPEC_HALFWORDS * specs[0] + glance.LEAST_CHANGE_MG]
        last_sample = (watch.sample_count - 1) & COUNT_MASK
        payload = struct.pack(LAYOUT, last_sample, self._raised, least_change_mg, *[state[word] for word in WORDS])
        self._raised = False
        state[glance.SCORE] = 0  # the kernels only write it, so the next one that is not 0 is new
        state[glance.BATCH_SAMPLES] = glance.STRIDE  # or the host would miss all but a batch's last judgement
        self._stream.carrier.send(protocol.encode(protocol.JUDGEMENT, 0, payload))
