"""The services of a watch that is away from its computer. Each is loaded only while it has work."""

from shared_spec.portable import TYPE_CHECKING

if TYPE_CHECKING:
    from typing import Any

    from wristwake.watch import Watch


class Field:
    def __init__(self, watch: "Watch") -> None:
        self.watch = watch
        self.journal: Any = None
        self.radio: Any = None
        self.schedule: Any = None
        self.recorder: Any = None
        watch.add_service(self)

    def on_button(self, presses: int) -> None:
        if presses == 3:
            from wristwake.link.ble import toggle_window

            toggle_window(self.watch)
