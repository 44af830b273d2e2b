"""Reads back what a power chip's charger is doing. Only a check-up loads this."""

from shared_spec.portable import TYPE_CHECKING

if TYPE_CHECKING:
    from wristwake.drivers.axp import Axp

_AXP192_MA = (100, 190, 280, 360, 450, 550, 630, 700, 780, 880, 960, 1000, 1080, 1160, 1240, 1320)


# Whether it is charging now, and the current in mA and the voltage in mV that it is set to.
def read_charger(power: "Axp") -> "tuple[bool, int, int]":
    status = power.read_byte(0x01)
    if power.name == "AXP2101":
        step = power.read_byte(0x62) & 0x1F
        target_mv = (5000, 4000, 4100, 4200, 4350, 4400, 0, 0)[power.read_byte(0x64) & 7]
        return status & 0x60 == 0x20, 25 * step if step <= 8 else 100 * (step - 6), target_mv
    control = power.read_byte(0x33)
    step = control & 15
    current_ma = _AXP192_MA[step] if power.name == "AXP192" else 300 + 100 * step
    return bool(status & 0x40), current_ma, (4100, 4150, 4200, 4360)[control >> 5 & 3]
