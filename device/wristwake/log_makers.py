"""Says which watch and model are making a log. Loaded only as one starts."""

import json
from binascii import hexlify

import machine

from shared_spec.portable import TYPE_CHECKING
from shared_spec.protocol import RELEASE
from wristwake.once import call_once

if TYPE_CHECKING:
    from wristwake.watch import Watch


def describe(watch: "Watch") -> bytes:
    parts = call_once("link.model_state", "state", watch.link, b"")["parts"]
    makers = {
        "board": watch.board.name,
        "watch": hexlify(machine.unique_id()).decode(),
        "release": RELEASE,
        "zone": watch.settings["zone"],
        "model": {name: part["crc32"] for name, part in parts.items()},
    }
    return json.dumps(makers).encode()
