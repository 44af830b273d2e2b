"""Wristwake inside a program that keeps the screen, the bus, the buttons, the watchdog and the loop to itself."""

from shared_spec.frame import ONE_G_MG, RATE_HZ
from shared_spec.portable import TYPE_CHECKING, const
from wristwake.boards.board import Board
from wristwake.drivers.imu import MAX_FRAMES, OVERFLOWED, Imu
from wristwake.drivers.system_clock import SystemClock
from wristwake.kernels.frame import to_watch_frame
from wristwake.settings import Settings
from wristwake.unload import unload
from wristwake.watch import Watch

if TYPE_CHECKING:
    from typing import Any

_WAITING_FRAMES = const(64)  # 2.5 s
_MOST_RATE_HZ = const(2000)
_COUNTS_A_G = const(8192)  # as a sensor at 4 g gives them


class Guest(Watch):
    """`sensor` is an I2C bus on which to find one, or one of our drivers. With neither, call feed() `rate_hz` a second.

    `axes` are the sensor's for X, Y and Z. Those stored by `companion calibrate` come first.
    """

    def __init__(self, sensor: "Any" = None, axes: str = "", rate_hz: int = RATE_HZ) -> None:
        from shared_spec.settings import check

        unload("shared_spec.settings")
        check("axes", axes)
        board = Board("guest", Settings(), {})
        board.axes, board.rtc, board.watchdog_ms = axes, SystemClock(), 0
        if sensor is None:
            sensor = OwnSamples(rate_hz)
        elif not isinstance(sensor, Imu):
            from wristwake.drivers.identities import find_imu

            unload("drivers.identities")
            sensor = find_imu(sensor)
        board.imu = sensor
        super().__init__(board)

    # One reading of your own sensor, in mg along its own axes. It is judged at the next step().
    def feed(self, x_mg: int, y_mg: int, z_mg: int) -> None:
        if not isinstance(self.imu, OwnSamples):
            raise ValueError("this guest reads its sensor itself; make it as Guest() to feed it")
        self.imu.feed(int(x_mg), int(y_mg), int(z_mg))

    # Call it at least every 100 ms. It never waits.
    def step(self) -> None:
        self.stay_awake(2000)
        if not self.link.busy:  # there is no rest() in which to hear a host
            self.link.poll()
        Watch.step(self)

    # Its host is always at work.
    def is_idle(self) -> bool:
        return False

    def run(self, cpu_hz: int = 0) -> None:
        raise ValueError("a guest has no loop of its own; call step(), or await run_async()")

    def deep_sleep(self) -> None:
        raise ValueError("a guest leaves sleep to your program")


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
