"""What sensors with a switchable gyroscope add."""

from array import array

from shared_spec.portable import TYPE_CHECKING, const
from wristwake.drivers.imu import FOR_CONTEXT, MAX_SAMPLES, Imu
from wristwake.kernels.frame import to_watch_frame

if TYPE_CHECKING:
    from machine import I2C

_SETTLING_BATCH = const(4)  # only a whole batch counts as settled


class SixAxisImu(Imu):
    """A driver adds _select_sensors. The gyroscope's three values end each frame."""

    has_gyro = True
    _gyro_gain = 0  # 8192 times sixteenths of a degree a second, for one count
    _gyro_start_frames = 0

    def __init__(self, i2c: "I2C", address: int, frame_bytes: int) -> None:
        super().__init__(i2c, address, frame_bytes)
        self.gyro = array("h", bytes(6 * MAX_SAMPLES))
        self.gyro_ready = False  # every sample of the latest batch is from a settled gyroscope
        self._gyro_plan = array("H", bytes(20))
        self._other_views: list[memoryview] = []  # made when the gyroscope is first switched on
        self._settling_frames = self._wanted_by = self._unbroken_for = 0

    def start(self) -> None:
        was_on = self.gyro_on
        self._choose_frames(False)
        try:
            super().start()
        finally:
            self._choose_frames(was_on)
        if was_on:
            self._switch()

    # The only place that switches it: it is on while anyone wants it. Switching empties the FIFO, so ask just after a
    # drain. While an asker needs `unbroken` samples, the context's wish waits. After an OSError, the next read retries.
    def ask_gyro(self, asker: int, on: bool, unbroken: bool = False) -> bool:
        self._wanted_by = self._wanted_by | asker if on else self._wanted_by & ~asker
        self._unbroken_for = self._unbroken_for | asker if unbroken else self._unbroken_for & ~asker
        if (self._wanted_by > 0) != self.gyro_on and not (asker == FOR_CONTEXT and self._unbroken_for):
            self._choose_frames(not self.gyro_on)
            try:
                self._switch()
                if self.gyro_on:
                    self.set_batch(min(self._batch, _SETTLING_BATCH))
            except OSError:
                self.distrust()
                raise
        return self.gyro_on

    def set_axes(self, axes: str) -> None:
        super().set_axes(axes)
        if self.gyro_on:
            self._fill_plan(self._gyro_plan, len(self._views[1]) - 6, self._gyro_gain)

    def _convert_gyro(self, view: memoryview, gyro: "array[int]", frames: int) -> None:
        to_watch_frame(self._gyro_plan, view, gyro, frames)
        self.gyro_ready = self._settling_frames <= 0
        if not self.gyro_ready:
            self._settling_frames -= frames

    def _choose_frames(self, with_gyro: bool) -> None:
        if with_gyro != self.gyro_on:
            views = self._other_views or self._make_views(len(self._views[1]) + 6)
            self._views, self._other_views = views, self._views
            self.gyro_on = with_gyro
            self.set_axes(self.axes)
        self.gyro_ready = False
        self._settling_frames = self._gyro_start_frames

    def _switch(self) -> None:
        batch = 10 if self.dozing else self._batch
        self._select_sensors()
        self._batch = 0  # the frame's size or rate has changed
        self.set_batch(batch)

    # After a torn read or a failed switch, nothing about the FIFO can be assumed.
    def _clear(self) -> None:
        self._switch()

    if TYPE_CHECKING:

        def _select_sensors(self) -> None: ...
