"""`watch.run_async`. Loaded only for a program that asks for it."""

import asyncio

from shared_spec.portable import TYPE_CHECKING, const

if TYPE_CHECKING:
    from wristwake.watch import Watch

_POLL_MS = const(20)
_BUSY_POLL_MS = const(2)


# No light sleep, which would stop the other tasks, and no watchdog, which Ctrl-C would leave running.
async def run(watch: "Watch") -> None:
    while True:
        watch.stay_awake(2000)
        watch.step()
        await asyncio.sleep_ms(_BUSY_POLL_MS if watch.link.busy else _POLL_MS)  # type: ignore[attr-defined]
