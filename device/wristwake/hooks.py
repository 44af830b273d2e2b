"""Callbacks, and the count of what went wrong. Each on_ method returns its function, so it works as a decorator."""

import io
import sys

from shared_spec.portable import TYPE_CHECKING, const
from wristwake.unload import unload

if TYPE_CHECKING:
    from collections.abc import Callable
    from typing import Any, TypeAlias

    Callback: TypeAlias = Callable[..., object]
    Entries: TypeAlias = tuple[tuple[object, Callback], ...]  # each an owner and its function

_TRACEBACK_CHARACTERS = const(600)
_HOOKS = (
    "on_batch",
    "on_gap",
    "on_glance",
    "on_lower",
    "on_screen",
    "on_button",
    "on_hold",
    "on_second",
    "on_settings",
    "on_window",
    "on_context",
    "on_sleep",
    "on_press",
    "on_alarm",
    "on_gesture",
)


class Hooks:
    last_error: "str | None" = None
    last_trace: "str | None" = None  # of the last error that was an exception

    def __init__(self) -> None:
        self.faults: dict[str, int] = {}
        # Tuples are replaced, never changed, so a callback may add or remove one.
        self.hooks: dict[str, Entries] = {name: () for name in _HOOKS}

    # The on_ methods and the extras are made when asked for, so that they take no heap until then.
    # Unlike a property, this costs the other attributes nothing.
    def __getattr__(self, name: str) -> "Any":
        if name in _HOOKS:
            return lambda function: self.subscribe(name, function)
        from wristwake.extras import provide

        unload("extras")
        return provide(self, name)  # type: ignore[arg-type]

    def subscribe(self, hook: str, function: "Callback", owner: object = None) -> "Callback":
        if hook in ("on_press", "on_alarm"):
            getattr(self, "press_offers" if hook == "on_press" else "alarms")  # which calls it
        self.hooks[hook] = self.hooks.get(hook, ()) + ((function if owner is None else owner, function),)
        if hook == "on_gesture":
            self.__getattr__("gestures")  # which starts the built-in ones
        return function

    # Subscribes each method of the service that is named after a hook.
    def add_service(self, service: object) -> None:
        for hook in self.hooks:
            if hasattr(service, hook):
                self.subscribe(hook, getattr(service, hook), service)

    # Takes a service or a single function.
    def remove_service(self, service: object) -> None:
        for hook, entries in self.hooks.items():
            self.hooks[hook] = tuple(entry for entry in entries if entry[0] != service)

    # Calls a hook's functions with no, one or two arguments. `*arguments` would allocate.
    def notify(self, hook: str, first: object = ..., second: object = ...) -> None:
        for _, function in self.hooks[hook]:
            try:
                if second is not ...:
                    function(first, second)
                elif first is not ...:
                    function(first)
                else:
                    function()
            except Exception as error:
                self.fault("callback", error)

    def fault(self, name: str, error: object = None) -> None:
        self.faults[name] = self.faults.get(name, 0) + 1
        if error is not None:
            self.last_error = "%s: %r" % (name, error)
            if self.faults[name] == 1:
                print("wristwake:", self.last_error)
        if isinstance(error, Exception):
            try:
                text = io.StringIO()
                sys.print_exception(error, text)  # type: ignore[attr-defined]
                self.last_trace = text.getvalue()[-_TRACEBACK_CHARACTERS:]
                if name in ("callback", "sensor"):
                    from wristwake.bugs import show_and_keep

                    show_and_keep(text.getvalue())
            except MemoryError:
                pass
