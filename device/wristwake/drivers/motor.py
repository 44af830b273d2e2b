"""A vibration motor on a pin or behind a TI DRV2605, or a buzzer. Loaded when a program first vibrates."""

from time import sleep_ms, ticks_diff, ticks_ms  # type: ignore[attr-defined]

from machine import PWM, Pin

from shared_spec.portable import TYPE_CHECKING, const
from wristwake.drivers.chip import Chip

if TYPE_CHECKING:
    from wristwake.boards.board import Board

_LONGEST_MS = const(2000)  # every sensor's FIFO holds more than this
_BUZZER_HZ = const(4000)
_ENABLE = const(0x90)  # the AXP2101's rails, or the AXP202's GPIO0


class Motor:
    def __init__(self, board: "Board") -> None:
        self._board = board

    # Waits until it is over, so nothing can leave the motor running. False if the board has nothing to buzz with.
    def vibrate(self, duration_ms: int = 200) -> bool:
        if not 0 < duration_ms <= _LONGEST_MS:
            raise ValueError("vibrate takes 1 to %d ms; call it again for longer" % _LONGEST_MS)
        kind, number = getattr(self._board, "motor", ("", 0))
        if kind == "drv2605":
            return self._drive_chip(number, duration_ms)
        if not kind:
            return False
        pin = Pin(number, Pin.OUT, value=kind == "motor")
        tone = PWM(pin, freq=_BUZZER_HZ, duty_u16=32768) if kind == "buzzer" else None
        try:
            self._wait(duration_ms)
        finally:
            if tone:
                tone.deinit()
            pin.init(Pin.OUT, value=0)
        return True

    # A press ends it early, or the loop would never see that press. The power chip's key, the last line, can wait.
    def _wait(self, duration_ms: int) -> None:
        lines = self._board.buttons[:-1] if self._board.power else self._board.buttons
        released, started_ms = [line for line in lines if line.value()], ticks_ms()
        while ticks_diff(ticks_ms(), started_ms) < duration_ms and all([line.value() for line in released]):
            sleep_ms(1)

    # The power chip holds its enable pin: with BLDO2 on the T-Watch S3, and with GPIO0 on the 2020 V2.
    def _drive_chip(self, address: int, duration_ms: int) -> bool:
        power, chip = self._board.power, Chip(self._board.i2c, address)
        if not power:
            return False
        mask, enabled = (0x20, 0x20) if power.name == "AXP2101" else (0x07, 0x01)
        before = power.read_byte(_ENABLE) & mask
        try:
            if power.name == "AXP2101":
                power.write(0x97, 0x1C)  # 3.3 V
            power.write_bits(_ENABLE, mask, enabled)
            sleep_ms(1)
            # Out of standby, in real-time mode; an eccentric mass in open loop; full strength.
            chip.write_all(b"\x01\x05\x1a\x36\x1d\xa0\x02\x7f")
            self._wait(duration_ms)
        finally:
            try:
                chip.write_all(b"\x02\x00\x01\x40")
            finally:
                power.write_bits(_ENABLE, mask, before)
        return True
