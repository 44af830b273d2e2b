"""X-Powers AXP192, AXP202 and AXP2101. They keep their registers when the ESP32 resets.

Follows the three datasheets in XPowersLib's `datasheet/` and its `src/XPowersAXP*`; for the T-Watch S3, LilyGo's
`schematic/T_WATCH_S3.pdf` and `LilyGoWatchS3.cpp`. Where a datasheet leaves a reset value to the factory's fuses,
the fake takes an unhelpful one.
"""

from shared_spec.portable import TYPE_CHECKING, const

from .chip import Chip

if TYPE_CHECKING:
    from collections.abc import Callable

_FIRST_ENABLE = const(0x40)
_USB_MV = const(5000)
_AXP192_CHARGE_MA = (100, 190, 280, 360, 450, 550, 630, 700, 780, 880, 960, 1000, 1080, 1160, 1240, 1320)


class Axp(Chip):
    """Starts with display rails off, unused rails on, a fast charger, and interrupts pending."""

    rails_register = 0x12
    cpu_rail = (0x12, 0)
    interrupts: "tuple[tuple[int, int], ...]" = ()  # enable and status registers
    short_press = (2, 0x02)  # index in `interrupts`, and bit; a long press has the bit below
    key_register = 0x36
    advised_ma = 2000  # where the board's maker advises less than 1C
    cell_full_mv = 4200
    charge_low_bits = 4  # of the measured current

    usb_power = False
    battery_mv = 3900
    battery_mah = 0
    charger_works = True
    on_change: "Callable[[], None]"

    def rails_on(self, mask: int) -> bool:
        return self.registers[self.rails_register] & ~self._rails_too_low() & mask == mask

    def _rails_too_low(self) -> int:
        return 0

    def feeds_cpu(self) -> bool:
        return bool(self.registers[self.cpu_rail[0]] & self.cpu_rail[1])

    def backlight_mv(self) -> int:
        """What the backlight's rail is set to, whether or not it is on."""
        return 1800 + 100 * (self.registers[0x28] >> 4)

    def charge_ma(self) -> int:
        raise NotImplementedError

    def target_mv(self) -> int:
        return (4100, 4150, 4200, 4360)[self.registers[0x33] >> 5 & 3]

    def _charger_enabled(self) -> bool:
        return bool(self.registers[0x33] & 0x80)

    def charging(self) -> bool:
        return self.usb_power and self.charger_works and self._charger_enabled() and self.battery_mv < self.target_mv()

    def interrupt_level(self) -> "int | None":
        for enable, status in self.interrupts:
            if self.registers[enable] & self.registers[status]:
                return 0
        return None

    def _raise(self, index: int, bit: int) -> None:
        enable, status = self.interrupts[index]
        self.registers[status] |= self.registers[enable] & bit

    def long_press_ms(self) -> int:
        return 1000 + 500 * (self.registers[self.key_register] >> 4 & 3)

    def press_key(self, long: bool = False) -> None:
        self._raise(self.short_press[0], self.short_press[1] >> long)

    def enables_haptics(self) -> bool:
        """On the T-Watch 2020 V2, GPIO0 as a high output."""
        return self.registers[0x90] & 7 == 1

    def set_usb_power(self, present: bool) -> None:
        if present != self.usb_power:
            self._announce_usb(present)
        self.usb_power = present

    def _announce_usb(self, present: bool) -> None:
        self._raise(0, 0x08 if present else 0x04)

    def read_register(self, register: int) -> int:
        if register == 0x00:
            return 0x30 * self.usb_power | self.charging() << 2
        if register == 0x01:
            return 0x20 | self.charging() << 6
        measuring, pair = self.registers[0x82], register & ~1
        if pair == 0x78:
            counts, low_bits = self.battery_mv * 10 // 11 if measuring & 0x80 else 0, 4
        elif pair == 0x5A:
            counts, low_bits = _USB_MV * 10 // 17 if measuring & 0x08 and self.usb_power else 0, 4
        elif pair == 0x7A:
            counts, low_bits = 2 * self.charge_ma() if measuring & 0x40 and self.charging() else 0, self.charge_low_bits
        else:
            return self.registers[register]
        return counts & (1 << low_bits) - 1 if register & 1 else counts >> low_bits

    def write_register(self, register: int, value: int) -> None:
        for _, status in self.interrupts:
            if register == status:
                self.registers[register] &= ~value
                return
        was_ma, was_mv = self.charge_ma(), self.target_mv()
        self.registers[register] = value
        # A program answers for what it sets, and not for what it finds.
        if was_ma != self.charge_ma() > min(self.battery_mah, self.advised_ma):
            self.broken("charge current above 1C, or above the maker's advice for this cell")
        if was_mv != self.target_mv() > self.cell_full_mv:
            self.broken("charge voltage above this cell's")
        if not self.feeds_cpu():
            self.broken("the rail that feeds the CPU was switched off")
        self.on_change()


_SHARED_RESET_VALUES = {0x28: 0xCF, 0x30: 0x60, 0x31: 0x03, 0x32: 0x46, 0x35: 0x22, 0x36: 0x5D, 0x82: 0x83, 0x84: 0x32}


class Axp202(Axp):
    name = "AXP202"
    reset_values = _SHARED_RESET_VALUES | {0x03: 0x41, 0x12: 0x5B, 0x33: 0xC9}
    reset_values |= {0x40: 0xD8, 0x41: 0xFF, 0x42: 0x03, 0x43: 0x01, 0x48: 0x08, 0x49: 0x08}
    cpu_rail = (0x12, 0x02)
    interrupts = tuple((_FIRST_ENABLE + index, 0x48 + index) for index in range(5))

    # LDO3 gives 0.7 V and 25 mV a step, unless bit 7 makes it a switch.
    def _rails_too_low(self) -> int:
        return (self.registers[0x29] < (2800 - 700) // 25) << 6

    def charge_ma(self) -> int:
        return 300 + 100 * (self.registers[0x33] & 15)

    def read_register(self, register: int) -> int:
        if register != 0xB9:
            return Axp.read_register(self, register)
        # The gauge needs the battery's current measured.
        return max(0, min(100, (self.battery_mv - 3300) // 9)) if self.registers[0x82] & 0x40 else 127


class Axp192(Axp):
    name = "AXP192"
    reset_values = _SHARED_RESET_VALUES | {0x03: 0x03, 0x12: 0x43, 0x33: 0xC8, 0x90: 0x07, 0x91: 0xA0}
    reset_values |= {0x40: 0xD8, 0x41: 0xFF, 0x42: 0x3B, 0x43: 0xC1, 0x44: 0x08, 0x45: 0x08}
    cpu_rail = (0x12, 0x01)
    charge_low_bits = 5
    interrupts = tuple((_FIRST_ENABLE + index, 0x44 + index) for index in range(4)) + ((0x4A, 0x4D),)

    def charge_ma(self) -> int:
        return _AXP192_CHARGE_MA[self.registers[0x33] & 15]


class Axp2101(Axp):
    """As on the T-Watch S3, whose thermistor pin has 100 ohms to ground and whose clock hangs on VBACKUP."""

    name = "AXP2101"
    reset_values = {0x03: 0x4A, 0x15: 0x06, 0x16: 0x04, 0x18: 0x0A, 0x27: 0x14, 0x30: 0x03, 0x50: 0x0A}
    reset_values |= {0x61: 0x05, 0x62: 0x0B, 0x63: 0x15, 0x64: 0x03, 0x67: 0xE6, 0x68: 0x01, 0x69: 0x01, 0x6A: 0x03}
    reset_values |= {0x40: 0xFF, 0x41: 0xFC, 0x42: 0x5F, 0x49: 0x80, 0x80: 0x05, 0x90: 0x28}
    reset_values |= {0xA4: 38}  # the gauge is not calibrated for the cell: like watches have read from 10 to 89%
    rails_register = 0x90
    cpu_rail = (0x80, 0x01)
    interrupts = tuple((_FIRST_ENABLE + index, 0x48 + index) for index in range(3))
    short_press = (1, 0x08)
    key_register = 0x27
    advised_ma = 130
    cell_full_mv = 4350

    coin_cell_charged = False
    clock_on_aldo1 = False  # as on early watches

    # ALDO1 to ALDO3 start at 0.5 V, which lights and runs nothing.
    def _rails_too_low(self) -> int:
        registers = self.registers
        return (registers[0x92] < 0x17) | (registers[0x93] < 0x14) << 1 | (registers[0x94] < 0x17) << 2

    def enables_haptics(self) -> bool:
        return self.rails_on(0x20) and self.registers[0x97] >= 0x08  # BLDO2, at the 1.3 V that reads as high

    def feeds_clock(self) -> bool:
        if self.rails_on(0x01) if self.clock_on_aldo1 else self.registers[0x18] & 0x04:
            self.coin_cell_charged = True
        return self.coin_cell_charged

    def backlight_mv(self) -> int:
        return 500 + 100 * (self.registers[0x93] & 0x1F)

    def charge_ma(self) -> int:
        code = self.registers[0x62] & 0x1F
        return 25 * code if code <= 8 else 100 * (code - 6)

    def target_mv(self) -> int:
        return (5000, 4000, 4100, 4200, 4350, 4400, 5000, 5000)[self.registers[0x64] & 7]

    def _charger_enabled(self) -> bool:
        registers = self.registers
        reads_as_overheated = registers[0x30] & 0x02 and not registers[0x50] & 0x10
        return bool(registers[0x18] & 0x02) and not reads_as_overheated

    def _announce_usb(self, present: bool) -> None:
        self._raise(1, 0x80 if present else 0x40)

    def read_register(self, register: int) -> int:
        if register == 0x00:
            return 0x18 | self.usb_power << 5
        if register == 0x01:
            # Bits 6:5 are the current's direction, and bits 2:0 the charger's stage.
            return 0x32 if self.charging() else 0x15 if self.usb_power else 0x55
        if register not in (0x34, 0x35):
            return self.registers[register]
        millivolts = self.battery_mv if self.registers[0x30] & 1 else 0
        return millivolts >> 8 if register == 0x34 else millivolts & 0xFF
