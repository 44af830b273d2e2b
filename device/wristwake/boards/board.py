"""The parts of a watch, as a board's wiring fills them in. A part that it lacks stays None."""

from shared_spec.portable import TYPE_CHECKING
from wristwake.drivers.chip import DOWN

if TYPE_CHECKING:
    from typing import Any

    from machine import ADC, I2C, Pin

    from wristwake.drivers.axp import Axp
    from wristwake.drivers.imu import Imu
    from wristwake.drivers.panel import Panel
    from wristwake.settings import Settings

# A lithium cell's voltage at rest at 0, 10, ... 100 percent.
_CELL_MV = (3400, 3680, 3740, 3770, 3790, 3820, 3870, 3920, 3980, 4060, 4170)


class Board:
    problem: "str | None" = None
    axes = ""  # the chip's axes for X, Y and Z; empty where only calibration can tell
    i2c: "I2C" = None
    i2c_pins: "tuple[int, int]"
    imu: "Imu" = None  # type: ignore[assignment]
    power: "Axp | None" = None
    panel: "Panel | None" = None
    backlight: "Any" = None  # has set_backlight(percent)
    rtc: "Any" = None
    buttons: "tuple[Pin, ...]" = ()  # low when pressed
    button_numbers: "tuple[int, ...]" = ()
    motor: "tuple[str, int]"  # if it has one: "motor" or "buzzer" and its pin, or "drv2605" and its address
    _key: "Pin" = None
    _battery: "ADC" = None
    _battery_ratio: int

    def __init__(self, name: str, settings: "Settings", left_out: "dict[str, str]") -> None:
        self.name = name
        self.settings = settings
        self.left_out = left_out  # each stage of start-up that failed, and why
        self.watchdog_ms = 1_000_000_000  # it cannot be stopped, and must not reboot the board under mpremote

    # What this low line means: DOWN, LONG, or 0, since the power chip's may be shared with the sensor.
    def is_press(self, line: "Pin") -> int:
        return self.power.key_pressed() if self.power and line is self._key else DOWN

    def battery_mv(self) -> int:
        if self.power:
            return self.power.battery_mv()
        return self._battery.read_uv() * self._battery_ratio // 1000 if self._battery else 0

    # -1 without a battery.
    def battery_percent(self) -> int:
        cell_mv = self.battery_mv()
        if cell_mv < 2800:
            return -1
        for tenth in range(10):
            low_mv, high_mv = _CELL_MV[tenth], _CELL_MV[tenth + 1]
            if cell_mv < high_mv:
                return max(10 * tenth + 10 * (cell_mv - low_mv) // (high_mv - low_mv), 0)
        return 100
