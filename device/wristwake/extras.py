"""Makes what a Watch has only once a program asks for it. Unloaded between uses."""

from shared_spec.model_file import CONTEXT, SENSING
from shared_spec.portable import TYPE_CHECKING
from wristwake.unload import unload

if TYPE_CHECKING:
    from wristwake.watch import Watch


def provide(watch: "Watch", name: str) -> object:
    extra: object
    if name in ("context", "sensing"):  # it then stays, whatever the settings say
        kind = CONTEXT if name == "context" else SENSING
        watch.kept += (kind,)
        watch.fit_learned_parts()
        extra = watch.parts[kind]
    elif name == "gestures":
        from wristwake.gesture_parts import fit

        unload("gesture_parts")
        if not fit(watch):
            watch.subscribe("on_gesture", id)  # they run for as long as something listens
        return fit(watch)
    elif name == "alarms":
        from wristwake.alarms import Alarms

        extra = Alarms(watch)
    elif name == "press_offers":
        from wristwake.press_offers import PressOffers

        extra = PressOffers(watch)
    elif name == "memory":
        from wristwake.sleep_note import take

        unload("sleep_note")
        extra = take("memory") or {}
    elif name == "add_setting":
        from wristwake.own_settings import OwnSettings

        extra = OwnSettings(watch.settings).add_setting
    elif name == "vibrate":
        from wristwake.drivers.motor import Motor

        extra = Motor(watch.board).vibrate
    elif name == "run_async":
        from wristwake.asyncio_loop import run

        return lambda: run(watch)
    elif name == "set_radio":
        from wristwake.once import call_once

        return lambda on: call_once("link.radio_switch", "set_radio", watch, on)
    else:
        raise AttributeError("the watch has no " + name)
    setattr(watch, name, extra)
    return extra
