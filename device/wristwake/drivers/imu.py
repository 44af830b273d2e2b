"""What every motion sensor shares: batches from a FIFO, in the watch's frame, at 25 Hz."""

from array import array
from time import sleep_ms  # type: ignore[attr-defined]

from shared_spec.frame import ONE_G_MG, RANGE_MG, SAMPLE_MS
from shared_spec.portable import TYPE_CHECKING, const
from wristwake.drivers.chip import Chip
from wristwake.kernels.frame import GAIN_ONE

if TYPE_CHECKING:
    from collections.abc import Callable

    from machine import I2C

MAX_FRAMES = const(16)  # taken from the FIFO at a time
MAX_SAMPLES = const(20)  # what they can become at 25 Hz
OVERFLOWED = const(-1)
TORN = const(-2)

# Who may ask for the gyroscope
FOR_PROGRAM = const(1)
FOR_CONTEXT = const(2)
FOR_STREAM = const(4)
FOR_LOG = const(8)
FOR_ALL = const(15)

_BOOT_CHECK_TRIES = const(15)


class Imu(Chip):
    """A driver adds read, _configure, _clear and _set_watermark. Alone, this is a missing sensor."""

    has_gyro = gyro_ready = False
    gyro: "array[int]"
    has_watermark = True
    wakes_on_motion = False  # while samples keep flowing
    low_power = True
    mode = "off"
    rate_mhz = 25000
    full_read_samples = MAX_FRAMES  # a read of this many may have left more behind
    data_register = 0
    high_byte = 1  # of each pair
    _capacity_frames = 0

    def __init__(self, i2c: "I2C", address: int, frame_bytes: int = 6) -> None:
        super().__init__(i2c, address)
        self.axes = "+x+y+z"
        self.samples = array("h", bytes(6 * MAX_SAMPLES))
        self.sleep_ms = 400
        self.wired = self.can_doze = self.dozing = self.gyro_on = False
        self.read_into: Callable[[int, int, bytearray | memoryview], None] = i2c and i2c.readfrom_mem_into
        self._plan = array("H", bytes(20))
        self._least_frames = 1
        self._most_frames = MAX_FRAMES
        self._batch = 0
        self._views = self._make_views(frame_bytes)
        self.set_axes(self.axes)

    # Resets the chip. No vendor promises a working FIFO in low power, so that mode has to prove itself.
    def start(self) -> None:
        for low_power in (True, False):
            self.low_power = low_power
            self.dozing = False
            self._batch = 0
            self._most_frames = MAX_FRAMES
            try:
                self._configure()
                self.set_batch(4)
                for _ in range(_BOOT_CHECK_TRIES):
                    sleep_ms(SAMPLE_MS)
                    at = 3 * self.read() - 3
                    if at >= 0:
                        total_mg = abs(self.samples[at]) + abs(self.samples[at + 1]) + abs(self.samples[at + 2])
                        # An unreadable FIFO gives 0000, FFFF or 8000.
                        if 0 < total_mg < 3 * RANGE_MG:
                            self.mode = "low power" if self.low_power else "continuous"
                            return
            except OSError:
                if not low_power:
                    raise
        raise OSError("the %s gives no samples" % self.name)

    # Tells the driver that its interrupt can wake the CPU.
    def use_interrupt(self) -> None:
        self.wired = self.has_watermark
        self.can_doze = self.wakes_on_motion

    def set_axes(self, axes: str) -> None:
        self.axes = axes
        self._fill_plan(self._plan, 0, ONE_G_MG)

    # Lets so many samples gather. With `doze`, motion cuts the wait short.
    def set_batch(self, samples: int, doze: bool = False) -> None:
        if samples != self._batch:
            frames = (samples * self.rate_mhz + 12500) // 25000
            wait_ms = frames * 1000000 // self.rate_mhz
            if self.wired:
                self.sleep_ms = wait_ms + (wait_ms >> 2) + SAMPLE_MS  # in case the interrupt never comes
            else:
                self.sleep_ms = wait_ms
                frames -= 1  # the sleep clock may run fast
            self._set_watermark(frames)
            if doze != self.dozing:
                self._wake_on_motion(doze)
                self.dozing = doze
            self._least_frames = 1 if doze else frames
            self._batch = samples

    # Fills `samples` and returns how many; 0 before the batch is complete; else OVERFLOWED or TORN.
    def read(self) -> int:
        return 0

    # Call after a bus error, which may have cut a frame in two: the next read empties the FIFO and returns TORN.
    def distrust(self) -> None:
        self._most_frames = -1

    # A program's own wish. Returns whether the gyroscope is now on, which it stays while another wants it.
    def set_gyro(self, on: bool) -> bool:
        return self.ask_gyro(FOR_PROGRAM, on)

    def ask_gyro(self, asker: int, on: bool, unbroken: bool = False) -> bool:
        return False

    # Keeps the interrupt line at rest while the FIFO overflows.
    def silence(self) -> None:
        pass

    def temperature_centi_c(self) -> int:
        raise OSError("no motion sensor")

    # How many frames to take from a FIFO that holds more than one read does, or why it had to be emptied.
    def _ration(self, frames: int) -> int:
        torn = self._most_frames < 0
        if frames < self._capacity_frames and not torn:
            return MAX_FRAMES
        self._clear()
        self._most_frames = MAX_FRAMES
        return TORN if torn else OVERFLOWED

    def _fill_plan(self, plan: "array[int]", offset: int, gain: int) -> None:
        axes = self.axes
        for axis in range(3):
            at = offset + 2 * (ord(axes[2 * axis + 1]) - 120)
            plan[axis] = at + self.high_byte
            plan[axis + 3] = at + 1 - self.high_byte
            plan[axis + 6] = GAIN_ONE + (gain if axes[2 * axis] == "+" else -gain)
        plan[9] = len(self._views[1])

    # Slicing allocates, so there is a view ready for every number of frames.
    def _make_views(self, frame_bytes: int) -> "list[memoryview]":
        raw = memoryview(bytearray(MAX_FRAMES * frame_bytes))
        return [raw[: frames * frame_bytes] for frames in range(MAX_FRAMES + 1)]

    def _configure(self) -> None:
        raise OSError("no motion sensor")

    def _set_watermark(self, frames: int) -> None:
        pass

    if TYPE_CHECKING:

        def _clear(self) -> None: ...
        def _wake_on_motion(self, on: bool) -> None: ...
        def wait_for_pickup(self) -> None: ...
