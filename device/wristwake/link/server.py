"""Answers requests. Imported with the first byte from a host, so that a watch on the wrist does not hold it.

A handler takes the link and the payload, returns bytes, None or something for JSON, and refuses by raising ValueError.
"""

import json
import sys

from shared_spec import protocol
from shared_spec.portable import TYPE_CHECKING
from wristwake.once import call_once

if TYPE_CHECKING:
    from collections.abc import Callable

    from wristwake.link import Carrier, Link

# By a command's high four bits. Each lists its handlers in COMMANDS. One is held at a time, so what must outlast a
# request belongs on the link. leaving.py names them too.
_MODULES = ("setup", "transfer", "models", "stream", "setup", "checkup", "field", "examination")
_APART = {protocol.PUT_BEGIN: "upload", protocol.PUT_CHUNK: "upload", protocol.MODEL_STATE: "model_state"}


# Returns whether data completed a request.
def serve(link: "Link", carrier: "Carrier", data: bytes) -> bool:
    carrier.reader = carrier.reader or protocol.FrameReader()
    requests = carrier.reader.feed(data)
    for request in requests:
        link.carrier = carrier
        # A request sent again because its reply was lost must not act twice.
        if not link.answered or link.answered[0] != request:
            link.answered = None  # to make room
            link.answered = request, _reply(link, *request)
        carrier.send(link.answered[1])
    return bool(requests)


def _reply(link: "Link", kind: int, serial: int, payload: bytes) -> bytes:
    try:
        reply = _handler(link, kind)(link, payload)
        if not isinstance(reply, bytes):
            reply = b"" if reply is None else json.dumps(reply).encode()
        return protocol.encode(protocol.DONE, serial, reply)
    except Exception as error:
        reason = str(error) if isinstance(error, ValueError) else "%s: %s" % (type(error).__name__, error)
        return protocol.encode(protocol.REFUSED, serial, reason.encode()[:400])


def _handler(link: "Link", kind: int) -> "Callable[[Link, bytes], object]":
    commands = link.commands
    if kind not in commands and kind >> 4 < len(_MODULES):
        name = "wristwake.link." + _APART.get(kind, _MODULES[kind >> 4])
        if name not in sys.modules:
            call_once("link.leaving", "drop_commands", link)
        commands = __import__(name, None, None, ["COMMANDS"]).COMMANDS
    if kind not in commands:
        raise ValueError("it does not know command %d; run `companion install` to update it" % kind)
    return commands[kind]
