"""Takes the samples that a guest's program feeds it."""

from shared_spec.frame import ONE_G_MG, RATE_HZ
from shared_spec.portable import const
from wristwake.drivers.imu import MAX_FRAMES, OVERFLOWED, Imu
from wristwake.kernels.frame import to_watch_frame

_WAITING_FRAMES = const(64)  # 2.5 s
_MOST_RATE_HZ = const(2000)
_COUNTS_A_G = const(8192)  # as a sensor at 4 g gives them


class OwnSamples(Imu):
    """Stands where a driver does. Faster readings are averaged down to 25 Hz."""

    name = "own samples"
    has_watermark = False

    def __init__(self, rate_hz: int) -> None:
        if not RATE_HZ <= rate_hz <= _MOST_RATE_HZ:
            raise ValueError("rate_hz must be from %d to %d" % (RATE_HZ, _MOST_RATE_HZ))
        super().__init__(None, 0)
        self._period = int(1000 * rate_hz)  # of an output, in the unit of _phase
        self._ring = bytearray(6 * _WAITING_FRAMES)
        self._phase = self._summed = self._x = self._y = self._z = self._oldest = self._waiting = 0
        self._overflowed = False

    def start(self) -> None:
        self.mode = "fed by the program"

    def feed(self, x_mg: int, y_mg: int, z_mg: int) -> None:
        self._x += x_mg
        self._y += y_mg
        self._z += z_mg
        self._summed += 1
        self._phase += 1000 * RATE_HZ
        if self._phase >= self._period:
            if self._waiting == _WAITING_FRAMES:
                self._waiting, self._overflowed = 0, True
            at = (self._oldest + self._waiting) % _WAITING_FRAMES * 6
            self._store(at, self._x)
            self._store(at + 2, self._y)
            self._store(at + 4, self._z)
            self._waiting += 1
            self._phase -= self._period
            self._summed = self._x = self._y = self._z = 0

    def read(self) -> int:
        if self._overflowed:
            self._overflowed = False
            return OVERFLOWED
        frames = min(self._waiting, MAX_FRAMES)
        if frames < self._least_frames:
            return 0
        ring, view, start = self._ring, self._views[frames], 6 * self._oldest
        for at in range(6 * frames):
            view[at] = ring[(start + at) % (6 * _WAITING_FRAMES)]
        self._oldest = (self._oldest + frames) % _WAITING_FRAMES
        self._waiting -= frames
        return to_watch_frame(self._plan, view, self.samples, frames)

    def _store(self, at: int, total_mg: int) -> None:
        mean_mg = max(-4000, min((2 * total_mg + self._summed) // (2 * self._summed), 4000))
        counts = min((mean_mg * _COUNTS_A_G + ONE_G_MG // 2) // ONE_G_MG, 0x7FFF)
        self._ring[at], self._ring[at + 1] = counts & 0xFF, counts >> 8 & 0xFF
