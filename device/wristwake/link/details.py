"""What a report needs beyond the status. Nothing here tells who wears the watch, or how they move."""

import gc
import os
import sys

import esp32
import machine

from shared_spec.portable import TYPE_CHECKING, const
from wristwake.unload import unload

if TYPE_CHECKING:
    from typing import Any

    from wristwake.watch import Watch

_INTERNAL = const(0x800)  # ESP-IDF's MALLOC_CAP_INTERNAL: the radio cannot use PSRAM
_TRACE_BYTES = const(1000)


def _system(watch: "Watch") -> "dict[str, object]":
    board = watch.board
    return {
        "version": os.uname().version,
        "build": getattr(sys.implementation, "_build", ""),
        "cpu_hz": machine.freq(),
        "reset_cause": machine.reset_cause(),
        "wake_reason": machine.wake_reason(),
        "built_in_axes": board.axes,
        "local_minute": watch.clock.local_minute(),
        "panel": board.panel and ("round" if board.panel.round else "square"),
        "buttons": board.button_numbers,
        "has_clock": bool(board.rtc),
        "imu_wired": watch.imu.wired,
        "imu_wakes_on_motion": watch.imu.can_doze,
    }


def _left_out(watch: "Watch") -> "dict[str, str]":
    return {stage: why[:100] for stage, why in watch.board.left_out.items()}


def _heap(watch: "Watch") -> "dict[str, object]":
    gc.collect()
    internal = esp32.idf_heap_info(esp32.HEAP_DATA | _INTERNAL)
    all_bytes = sum(region[0] for region in esp32.idf_heap_info(esp32.HEAP_DATA))
    return {
        "live_bytes": gc.mem_alloc(),  # type: ignore[attr-defined]
        "internal": internal,
        "psram_bytes": all_bytes - sum(region[0] for region in internal),
        "radio_on": bool(watch.link.radio),
    }


def _heap_with_radio(watch: "Watch") -> "dict[str, object]":
    if watch.link.radio:
        return _heap(watch)
    from wristwake.link.ble import BleCarrier

    try:
        radio = BleCarrier(watch, False)
    except OSError as error:
        unload("link.ble", "link.bonds")
        return dict(_heap(watch), refused=str(error))
    try:
        return _heap(watch)
    finally:
        radio.close()


def _power(watch: "Watch") -> "dict[str, object]":
    power = watch.board.power
    found: dict[str, object] = {"battery_mv": watch.board.battery_mv()}
    if power:
        from wristwake.drivers.charger import read_charger

        unload("drivers.charger")
        found["charging"], found["charge_ma"], found["target_mv"] = read_charger(power)
        found["usb"] = power.usb_powered()
    return found


def _bus(watch: "Watch") -> "dict[str, object]":
    board = watch.board
    return {"pins": board.i2c_pins, "addresses": board.i2c.scan()} if board.i2c else {}


def _registers(chip: "Any") -> "dict[str, str]":
    from wristwake.drivers.identities import SAFE_REGISTERS

    unload("drivers.identities")
    registers = SAFE_REGISTERS.get(chip.name) if chip else None
    if not registers:
        return {}
    values = " ".join("%02x:%02x" % (register, chip.read_byte(register)) for register in registers)
    return {"%s at %02x" % (chip.name, chip.address): values}


def _has_tracebacks(_: "Watch") -> bool:
    in_use = "wristwake.bugs" in sys.modules
    from wristwake.bugs import are_kept

    if not in_use:
        unload("bugs")
    return are_kept()


def _trace(watch: "Watch") -> bytes:
    return (watch.last_trace or "").encode()[-_TRACE_BYTES:]


SECTIONS = {
    b"system": _system,
    b"left out": _left_out,
    b"heap": _heap,
    b"heap with radio": _heap_with_radio,
    b"power": _power,
    b"bus": _bus,
    b"registers of imu": lambda watch: _registers(watch.board.imu),
    b"registers of power": lambda watch: _registers(watch.board.power),
    b"registers of rtc": lambda watch: _registers(watch.board.rtc),
    b"trace": _trace,
    b"has tracebacks": _has_tracebacks,
}
