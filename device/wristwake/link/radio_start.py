"""Switches the radio on and advertises the service. Unloaded once it has."""

import errno
import gc
from binascii import hexlify

import bluetooth
import esp32
import machine

from shared_spec import ble
from shared_spec.portable import TYPE_CHECKING, const
from wristwake.once import call_once

if TYPE_CHECKING:
    from collections.abc import Callable
    from typing import Any

    from wristwake.link import Link

_INTERNAL = const(0x800)  # MALLOC_CAP_INTERNAL: the controller cannot use PSRAM
_DISPLAY_ONLY = const(0)
_NOTIFY = const(0x0010)
_AUTHENTICATED_WRITE = const(0x0004 | 0x0008 | 0x1000 | 0x2000)


# Returns the radio, the watch's name, and the handles of the two characteristics. A failure leaves the radio off.
# Until it has once started, this is a stage of start-up: a radio that crashes or browns out twice is left out.
def switch_on(link: "Link", handler: "Callable[[int, Any], object]") -> "tuple[bluetooth.BLE, str, int, int]":
    _require_system_heap()
    if link.radio_has_started:
        return _start(handler)
    board = link.watch.board
    outcome: list[Any] = []

    def start() -> None:
        try:
            outcome.append(_start(handler))
        except Exception as error:  # which may pass, so it must not leave the radio out
            outcome.append(error)

    if not call_once("stages", "attempt", board, "radio", start):
        raise OSError(errno.ENODEV, "the radio is left out: " + board.left_out["radio"])
    if isinstance(outcome[0], Exception):
        raise outcome[0]
    link.radio_has_started = True
    return outcome[0]


def _start(handler: "Callable[[int, Any], object]") -> "tuple[bluetooth.BLE, str, int, int]":
    name = ble.name_of(hexlify(machine.unique_id()).decode())
    radio = bluetooth.BLE()
    try:
        radio.irq(handler)  # first: the stack asks for its secrets as it starts
        radio.active(True)
        radio.config(bond=True, mitm=True, le_secure=True, io=_DISPLAY_ONLY, gap_name=name, mtu=ble.MTU)
        service = bluetooth.UUID(ble.SERVICE)
        pipes = (bluetooth.UUID(ble.TO_WATCH), _AUTHENTICATED_WRITE), (bluetooth.UUID(ble.FROM_WATCH), _NOTIFY)
        ((inbound, outbound),) = radio.gatts_register_services(((service, pipes),))
        radio.gatts_set_buffer(inbound, ble.MTU)
        advertisement = b"\x02\x01\x06\x11\x07" + bytes(service) + b"\x09\x09" + name.encode()
        radio.gap_advertise(ble.ADVERTISE_US, advertisement)
    except BaseException:
        radio.active(False)
        radio.irq(None)
        raise
    return radio, name, inbound, outbound


# MicroPython carries on when the controller finds no memory, and crashes. So this asks first.
def _require_system_heap() -> None:
    gc.collect()  # which hands an empty area of Python's heap back
    regions = esp32.idf_heap_info(esp32.HEAP_DATA | _INTERNAL)
    free_bytes, block_bytes = sum([region[1] for region in regions]), max([region[2] for region in regions])
    if free_bytes < ble.START_FREE_BYTES or block_bytes < ble.START_BLOCK_BYTES:
        raise OSError(errno.ENOMEM, "the radio needs %d bytes and %d are free" % (ble.START_FREE_BYTES, free_bytes))
