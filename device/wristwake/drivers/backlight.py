"""A backlight switched by a pin, and dimmed by a power chip's rail where it has one to itself, or else by PWM.

PWM stops in light sleep whatever it is asked, since MicroPython never tells ESP-IDF to keep its clock running.
A held pin and a rail both stay as they are.
"""

from machine import PWM, Pin

from shared_spec.portable import TYPE_CHECKING

if TYPE_CHECKING:
    from wristwake.drivers.axp import Axp


class Backlight:
    # A slow switch needs a lower `pwm_hz`, and a duty of at least `least_percent` to open at all.
    def __init__(self, pin: int, rail: "Axp | None" = None, pwm_hz: int = 1000, least_percent: int = 1) -> None:
        self._pin = Pin(pin, Pin.OUT, value=0, hold=True)
        self._pwm = None if rail else PWM(self._pin, freq=pwm_hz, duty_u16=0)
        self._rail, self._pwm_hz, self._least_percent = rail, pwm_hz, least_percent
        self.set_backlight(0)

    # Returns whether the CPU must now stay out of light sleep.
    def set_backlight(self, percent: int) -> bool:
        pwm, least = self._pwm, self._least_percent
        if pwm and 0 < percent < 100:
            # Squared, so that equal steps look equal.
            pwm.init(freq=self._pwm_hz, duty_u16=655 * least + (100 - least) * percent * percent * 131 // 2000)
            self._pin.init(hold=False)
            return True
        if pwm:
            pwm.deinit()
        self._pin.init(Pin.OUT, value=percent, hold=True)
        if self._rail:
            self._rail.set_backlight(percent)
        return False
