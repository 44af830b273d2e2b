"""Commands that say which watch this is, and set it up."""

import json
import struct
from binascii import hexlify

import machine

from shared_spec import protocol
from shared_spec.portable import TYPE_CHECKING

if TYPE_CHECKING:
    from wristwake.link import Link


def hello(link: "Link", _: bytes) -> "dict[str, object]":
    # A new host has the carrier, so the last one's stream has nobody to go to.
    if link.stream and link.stream.carrier is link.carrier:
        link.stream.stop()
    return {
        "protocol": protocol.VERSION,
        "release": protocol.RELEASE,
        "id": hexlify(machine.unique_id()).decode(),
        "board": link.watch.board.name,
        "has_gyro": link.watch.imu.has_gyro,
        "window_bytes": link.carrier.window_bytes,
    }


def settings(link: "Link", payload: bytes) -> "dict[str, object]":
    if payload:
        changes = json.loads(payload)
        if not isinstance(changes, dict):
            raise ValueError("settings come as a JSON object")
        link.watch.settings.update(changes)
    return link.watch.settings.values


def set_time(link: "Link", payload: bytes) -> None:
    link.watch.clock.set(struct.unpack("<I", payload)[0])


COMMANDS = {protocol.HELLO: hello, protocol.SETTINGS: settings, protocol.SET_TIME: set_time}
