"""The ESP32's own clock, for boards with no clock chip. It outlives a reset and deep sleep, but not a flat battery."""

from machine import RTC


class SystemClock:
    name = "ESP32 clock"
    has_crystal = False

    def read_time(self, fields: bytearray) -> bool:
        year, month, day, _, hour, minute, second, _ = RTC().datetime()
        fields[:] = bytes((second, minute, hour, day, 0, month, year % 100))
        return year > 2000  # it starts in 1970 or 2000
