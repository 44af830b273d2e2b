"""Things that go wrong on a wrist."""

from shared_spec.portable import TYPE_CHECKING, const

from .cpu import TICKS_MASK, Cpu
from .defects import DEFECTS, build_with

if TYPE_CHECKING:
    from collections.abc import Callable
    from typing import Any

_LONGEST_COMMAND_BYTES = const(16)

FAULTS = (
    "i2c_errors",  # the next `amount` transfers fail
    "i2c_hang",  # the next transfer never returns
    "imu_stuck",  # it stops sampling until it is reset
    "imu_reset",  # it forgets its set-up, as in a brown-out
    "imu_rate_error",  # its clock runs `amount` parts per million fast
    "no_low_power_fifo",  # its FIFO fills only in the continuous mode
    "stall",  # the CPU is held up for `amount` ms, so the FIFO may overflow
    "tick_wrap",  # ticks_ms wraps `amount` ms after each boot to come
    "clock_power_loss",
    "battery_mv",
    "no_clock",  # the chip is not there; 0 puts it back
    "no_touch",
    "no_panel",
)
# As "panel_crash": the next `amount` uses of that part end so. A brown-out is to the CPU as a power-on.
PARTS = ("power", "panel", "draw", "light", "clock", "touch", "sensor", "sleep")
ENDINGS = {"crash": "panic", "hang": None, "brownout": "power"}


def inject(cpu: Cpu, fault: str, amount: int = 1) -> None:
    hardware = cpu.hardware
    imu = hardware.imu
    imu.catch_up()
    part, _, ending = fault.partition("_")
    if fault == "i2c_errors":
        hardware.i2c_failures = amount
    elif fault == "i2c_hang":
        hardware.i2c_hangs = True
    elif fault == "imu_stuck":
        imu.stuck = True
    elif fault == "imu_reset":
        imu.reset()
        imu.browned_out = True
    elif fault == "imu_rate_error":
        imu.rate_error_ppm = amount
    elif fault == "no_low_power_fifo":
        imu.low_power_fifo_works = False
    elif fault == "stall":
        hardware.clock.ms += amount
    elif fault == "tick_wrap":
        cpu.ticks_at_boot = TICKS_MASK - amount
        if not hardware.clock.ms:
            cpu.set_ticks_ms(cpu.ticks_at_boot)
    elif fault == "clock_power_loss":
        if hardware.rtc:
            hardware.rtc.reset()
    elif fault == "battery_mv":
        hardware.set_battery_mv(amount)
    elif fault in ("no_clock", "no_touch"):
        chip = hardware.rtc if fault == "no_clock" else hardware.touch
        if chip:
            chip.absent = bool(amount)
    elif fault == "no_panel":
        _intercept(hardware.screen, "transfer", lambda data: bool(amount))
    elif fault in DEFECTS:
        build_with(cpu, fault, amount)
    elif part in PARTS and ending in ENDINGS:
        _break_part(cpu, part, ENDINGS[ending], amount)
    else:
        choices = "%s, or one of %s with _%s" % (", ".join(FAULTS + DEFECTS), ", ".join(PARTS), ", _".join(ENDINGS))
        raise ValueError("no fault is called %s; choose from %s" % (fault, choices))


def _break_part(cpu: Cpu, part: str, reset: "str | None", uses: int) -> None:
    hardware, screen = cpu.hardware, cpu.hardware.screen
    uses_left, lightings = [uses], [screen.lightings]

    def fail(*arguments: "Any") -> bool:
        if part == "draw" and len(arguments[0]) <= _LONGEST_COMMAND_BYTES:
            return False
        if part == "light":
            if hardware.stopped or screen.lightings == lightings[0]:
                return False
            lightings[0] = screen.lightings
        if uses_left[0] > 0:
            uses_left[0] -= 1
            hardware.stop(reset) if reset else hardware.wait(-1)
        return False

    if part == "light":
        _intercept(hardware, "spend", fail)
    elif part in ("panel", "draw"):
        _intercept(screen, "transfer", fail)
    elif part == "sleep":
        _intercept(cpu, "light_sleep", fail)
    else:
        chip = {"power": hardware.pmu, "clock": hardware.rtc, "touch": hardware.touch, "sensor": hardware.imu}[part]
        if chip:
            _intercept(chip, "write", fail)


def _intercept(owner: object, name: str, swallows: "Callable[..., bool]") -> None:
    """Puts `swallows` before one object's method, in place of whatever was put there earlier."""
    method = getattr(type(owner), name)
    setattr(owner, name, lambda *arguments: None if swallows(*arguments) else method(owner, *arguments))
