"""Judging the two heaps: Python's, and the system's, from which both Python and the radio take their memory."""

from collections.abc import Iterator
from typing import Any

from companion.link.setup.doctor.bench import Bench
from companion.link.setup.doctor.report import Check, judge
from shared_spec.ble import START_BLOCK_BYTES, START_FREE_BYTES

_LEAST_HEAP_BYTES = 40_000  # a model takes three times its size while it is stored
# Python's first two areas hold 112 kB. A third takes the system's whole largest block, which the radio needs too.
_MOST_LIVE_BYTES = 100_000
_LEAST_BESIDE_RADIO_BYTES = 4000
_MAKE_ROOM = (
    "Run `companion install`, which precompiles; trim your own code; or switch context, sensing or the journal off."
)


def read_heap(bench: Bench, section: str = "heap") -> dict[str, Any]:
    """A virtual watch shares Python's heap with its fakes, so what is live there tells nothing."""
    return bench.details(section) | ({"live_bytes": None} if bench.simulated else {})


def check_heaps(free_bytes: int, heap: dict[str, Any]) -> Iterator[Check]:
    yield judge(
        "free heap",
        free_bytes >= _LEAST_HEAP_BYTES and not _crowded(heap),
        f"{free_bytes // 1000} kB, counting the system's largest block; {_live(heap)}",
        f"An upload may not fit. {_MAKE_ROOM}",
        "warn",
    )
    total, largest = _internal(heap)
    enough = total >= START_FREE_BYTES and largest >= START_BLOCK_BYTES
    yield judge(
        "system heap",
        total >= _LEAST_BESIDE_RADIO_BYTES if heap["radio_on"] else enough,
        _describe(heap),
        f"Bluetooth may lack the room to run. {_MAKE_ROOM}",
        "warn",
    )


def check_radio_memory(heap: dict[str, Any]) -> Check:
    if "refused" in heap:
        return Check(
            "radio-memory", "fail", f"the radio does not start ({heap['refused']}); {_describe(heap)}", _MAKE_ROOM
        )
    good = _internal(heap)[0] >= _LEAST_BESIDE_RADIO_BYTES and not _crowded(heap)
    found = f"{_describe(heap)}; {_live(heap)}"
    return judge("radio-memory", good, found, f"A sync may run out of memory. {_MAKE_ROOM}", "warn")


def _crowded(heap: dict[str, Any]) -> bool:
    return not heap["psram_bytes"] and (heap["live_bytes"] or 0) > _MOST_LIVE_BYTES


def _live(heap: dict[str, Any]) -> str:
    return (
        "Python's use is not simulated"
        if heap["live_bytes"] is None
        else f"Python uses {heap['live_bytes'] // 1000} kB"
    )


def _internal(heap: dict[str, Any]) -> tuple[int, int]:
    """Free bytes, and the largest block. Each region is its size, those two, and the least that was ever free."""
    return sum(region[1] for region in heap["internal"]), max((region[2] for region in heap["internal"]), default=0)


def _describe(heap: dict[str, Any]) -> str:
    total, largest = _internal(heap)
    radio = "on" if heap["radio_on"] else "off"
    return f"{total // 1000} kB of internal RAM free, largest block {largest // 1000} kB, radio {radio}"
