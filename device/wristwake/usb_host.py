"""Keeps an ESP32-C3 or C6 awake while a computer is on its own USB port, which light sleep would cut off."""

import os
from time import sleep_ms  # type: ignore[attr-defined]

import machine

from shared_spec.portable import TYPE_CHECKING, const

if TYPE_CHECKING:
    from wristwake.watch import Watch

_AWAKE_MS = const(5000)  # longer than any gap between calls of on_second


def start(watch: "Watch") -> None:
    # USB_SERIAL_JTAG_FRAM_NUM_REG. A host, unlike a charger, starts a numbered frame every millisecond.
    chip = os.uname().machine
    register = 0x60043024 if "C3" in chip else 0x6000F024 if "C6" in chip else 0
    frame = 0

    def look() -> None:
        nonlocal frame
        before, frame = frame, machine.mem32[register]
        if frame == before and not watch.is_idle():  # the number may have come round again
            sleep_ms(2)
            frame = machine.mem32[register]
        if frame != before:
            watch.stay_awake(_AWAKE_MS)

    if register:
        watch.on_second(look)
