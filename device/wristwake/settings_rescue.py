"""Recovers the settings from a damaged file. Loaded only for that."""

import json

from shared_spec import settings as spec
from shared_spec.portable import TYPE_CHECKING
from wristwake import settings_file
from wristwake.unload import unload

if TYPE_CHECKING:
    from typing import Any


# Returns what settings_file.read() does.
def rescue(text: str, problem: str) -> "tuple[dict[str, Any], dict[str, Any], str]":
    unload("settings_rescue")
    copy = settings_file.text_of(spec.COPY_PATH) or ""
    try:
        values = settings_file.whole(copy)
    except ValueError:
        values = _legible(copy)
        values.update(_legible(text))
        # The wearer may have switched it off in the part that is lost.
        values.setdefault("journal", "off")
        return spec.DEFAULTS, values, "%s; the journal is %s" % (problem, values["journal"])
    try:
        settings_file.replace(spec.PATH, copy)
    except OSError:
        pass  # the next start tries again
    return spec.DEFAULTS, values, problem + "; its copy was restored"


# Each is found by its own name, so that damage beside it does not matter.
def _legible(text: str) -> "dict[str, Any]":
    values = {}
    for name in spec.DEFAULTS:
        at = text.find('"%s"' % name)
        if at >= 0:
            rest = text[at + len(name) + 2 :].lstrip(": ")
            if rest.startswith('"'):
                written = rest[: rest.find('"', 1) + 1]
            else:
                written = rest[: len(rest) - len(rest.lstrip("-0123456789"))]
            try:
                spec.check(name, value := json.loads(written))
                values[name] = value
            except ValueError:
                pass
    return values
