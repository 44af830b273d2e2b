"""What outlives a deep sleep: a JSON object in RTC memory. Each entry is taken once, by whoever left it."""

import json

import machine

from shared_spec.portable import TYPE_CHECKING, const

if TYPE_CHECKING:
    from typing import Any

_MARK = b"WWz2"
_MOST_BYTES = const(2048)


def read() -> "dict[str, Any]":
    stored = machine.RTC().memory()
    return json.loads(stored[4:]) if stored[:4] == _MARK and machine.reset_cause() == machine.DEEPSLEEP_RESET else {}


def take(name: str) -> "Any":
    note = read()
    value = note.pop(name, None)
    if value is not None:
        write(note)
    return value


# Raises ValueError if it would not come back. With nothing to say, a program's own use of the memory is left alone.
def write(note: "dict[str, Any]") -> None:
    try:
        text = json.dumps(note).encode()
        json.loads(text)  # MicroPython writes any other object's repr
    except (ValueError, TypeError):
        raise ValueError("watch.memory holds only numbers, text, None, lists and dictionaries")
    if len(_MARK + text) > _MOST_BYTES:
        raise ValueError("watch.memory and the alarms take %d bytes, and %d fit" % (len(text), _MOST_BYTES - 4))
    if note or machine.RTC().memory()[:4] == _MARK:
        machine.RTC().memory(_MARK + text)
