"""Wristwake inside a program that keeps the screen, the bus, the buttons, the watchdog and the loop to itself."""

from shared_spec.frame import RATE_HZ
from shared_spec.portable import TYPE_CHECKING
from wristwake.boards.board import Board
from wristwake.drivers.imu import Imu
from wristwake.drivers.own_samples import OwnSamples
from wristwake.drivers.system_clock import SystemClock
from wristwake.settings import Settings
from wristwake.unload import unload
from wristwake.watch import Watch

if TYPE_CHECKING:
    from typing import Any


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
