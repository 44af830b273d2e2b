"""GalaxyCore GC9A01 round panels."""

from binascii import unhexlify
from time import sleep_ms  # type: ignore[attr-defined]

from wristwake.drivers.panel import Panel
from wristwake.unload import unload


class Gc9a01(Panel):
    name = "GC9A01"
    round = True
    _memory_rows = 240
    wake_ms = 121

    def _start(self) -> None:
        from wristwake.drivers.gc9a01_start import START

        unload("drivers.gc9a01_start")
        for word in START.split():
            step = unhexlify(word)
            self.command(step[0], step[1:])
        sleep_ms(self.wake_ms)
