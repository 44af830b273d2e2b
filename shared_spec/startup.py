"""The mark that start-up leaves on flash, so that a stage which resets the watch is not repeated for ever.

It is JSON: {"in": the stage under way or "", "resets": {stage: [resets in a row, cause of the last]}}.
Removing it gives every stage another try.
"""

import json

from shared_spec.portable import TYPE_CHECKING

if TYPE_CHECKING:
    from typing import Any

PATH = "/wristwake-data/startup.json"
MOST_RESETS = 2
ESSENTIAL = ("board", "power", "sensor", "shipped models")  # the watch stops at the REPL rather than go without

_CAUSES = {
    "crash": "the firmware crashed",
    "hang": "it hung",
    "power": "the power failed, or reset was pressed",
}


def encode(stage: str, resets: "dict[str, Any]") -> str:
    return json.dumps({"in": stage, "resets": resets})


# A damaged mark counts as none.
def decode(text: "str | bytes") -> "tuple[str, dict[str, Any]]":
    try:
        mark = json.loads(text)
        resets = {stage: [count + 0, cause] for stage, (count, cause) in mark["resets"].items() if cause in _CAUSES}
        return mark["in"] + "", resets
    except (ValueError, TypeError, KeyError, AttributeError):
        return "", {}


# Each stage that is not tried again, and why.
def given_up(resets: "dict[str, Any]") -> "dict[str, str]":
    return {
        stage: "the watch was reset twice in this stage: " + _CAUSES[cause]
        for stage, (count, cause) in resets.items()
        if count >= MOST_RESETS
    }
