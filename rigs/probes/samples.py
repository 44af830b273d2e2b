from array import array

from wristwake.kernels.frame import GAIN_ONE, to_watch_frame
from wristwake.kernels.pixels import expand
from wristwake.kernels.resample import STATE_WORDS, STEP, resample


# Little-endian frames as "+y-x+z" at full gain; then at 25 Hz from 21, in uneven batches; and the bytes as pixels.
def convert(raw):
    frames = len(raw) // 6
    plan = array("H", (3, 1, 5, 2, 0, 4, GAIN_ONE + 7992, GAIN_ONE - 7992, GAIN_ONE + 1000, 6))
    turned = array("h", bytes(6 * frames))
    to_watch_frame(plan, bytearray(raw), turned, frames)
    state, batch = array("i", bytes(4 * STATE_WORDS)), array("h", bytes(120))
    state[STEP] = 55050
    resampled, done = [], 0
    while done < frames:
        count = min(1 + done % 16, frames - done)
        written = resample(state, turned[3 * done : 3 * (done + count)], batch, count)
        resampled.extend(batch[: 3 * written])
        done += count
    pixels = bytearray(16)
    expand(pixels, bytearray(b"aAbBcCdD"), bytearray(b"\xe4\x03"), 2)
    return list(turned), resampled, bytes(pixels).decode()
