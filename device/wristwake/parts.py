"""Fits the watch with the parts that its settings ask for, and takes out the others. Unloaded between uses.

A part that is off is not imported. One that is switched off later gives back all but its kernels and its names, which
MicroPython keeps until a reset.
"""

from shared_spec.model_file import BEHAVIOUR, CONTEXT, GESTURE, GLANCE, NOTES, SENSING
from shared_spec.portable import TYPE_CHECKING
from wristwake.unload import unload

if TYPE_CHECKING:
    from wristwake.watch import Watch


def apply_settings(watch: "Watch") -> None:
    fit_learned_parts(watch)
    _fit_services(watch)
    _apply_axes(watch)
    # Parsed here, since the module of the settings' rules would not fit beside this one while the radio is on.
    hours = watch.settings["quiet_hours"].replace("off", "0:0-0:0").replace("-", ":").split(":")
    watch.quiet_minutes = 60 * int(hours[0]) + int(hours[1]), 60 * int(hours[2]) + int(hours[3])
    watch.clock.heed_ntp(False)
    watch.clock.set_system_clock()
    watch.configure_glance()
    watch.screen.apply_settings()
    watch.notify("on_settings")


def _apply_axes(watch: "Watch") -> None:
    from shared_spec.frame import turn_axes

    unload("shared_spec.frame")
    settings = watch.settings
    axes = settings["axes"] or watch.board.axes
    watch.calibrated = bool(axes)
    axes = turn_axes(axes or "+x+y+z", settings["orientation"])
    if axes != watch.imu.axes:
        watch.imu.set_axes(axes)
        watch.glance.restart()
        if CONTEXT in watch.parts:
            watch.parts[CONTEXT].restart()


# For a part that is not loaded: makes it if it is on, and otherwise only checks the table.
def offer_table(watch: "Watch", kind: int, table: bytes) -> None:
    if kind == GLANCE:
        from wristwake.glance import Glance

        watch.parts[kind] = watch.glance = Glance(table)
    elif kind > NOTES and not table:
        pass  # nothing has been learned
    elif kind == GESTURE:
        fit_gestures(watch, table)
    elif kind == BEHAVIOUR:
        from wristwake.behaviour import Behaviour

        Behaviour(watch).load(table)
    else:
        from wristwake import context_parts

        unload("context_parts")
        (context_parts.make if kind in _wanted(watch) else context_parts.check)(watch, kind, table)


# Sensing's table says when to read sensors, so it has no work without some. The context's own pace needs no table.
def _wanted(watch: "Watch") -> "list[int]":
    kinds = [GLANCE]
    if watch.settings["context"] == "on" or CONTEXT in watch.kept:
        kinds.append(CONTEXT)
    has_work = CONTEXT in watch.kept or (CONTEXT in kinds and watch.scheduler and watch.scheduler.has_sensors_to_read())
    if (has_work and watch.settings["sensing"] != "off") or SENSING in watch.kept:
        kinds.append(SENSING)
    return kinds


def load_models(watch: "Watch", running: bool = False) -> None:
    from wristwake import model_store

    unload("model_store")
    kinds = _wanted(watch)
    if CONTEXT in kinds and SENSING not in kinds and model_store.model_places.numbers():
        kinds.append(SENSING)  # an uploaded table says how long a record is, even with the policy off
    if running:
        try:  # leaves the parts that are running as they are
            missing = [kind for kind in kinds if kind not in watch.parts]
            return model_store.install(watch.install_table, watch.model_state[0], missing)
        except (ValueError, OSError):
            pass  # the model in force does not suit the others
    kinds += GESTURE, BEHAVIOUR  # if the model has them
    if "models" in watch.board.left_out:
        watch.model_state = 0, "the stored models are left out: " + watch.board.left_out["models"]
        model_store.install(watch.install_table, 0, kinds)
    else:
        watch.model_state = model_store.load(watch.install_table, kinds)
    if watch.model_state[1]:
        watch.fault("model", watch.model_state[1])


def fit_learned_parts(watch: "Watch") -> None:
    kinds = _wanted(watch)
    if [kind for kind in kinds if kind not in watch.parts]:
        load_models(watch, True)
    scheduler = watch.scheduler
    if SENSING in watch.parts or (scheduler and (CONTEXT not in kinds or scheduler.has_sensors_to_read())):
        from wristwake.context_parts import fit

        unload("context_parts")
        fit(watch, kinds)


def fit_gestures(watch: "Watch", table: bytes = b"") -> None:
    from wristwake.gesture_parts import fit

    unload("gesture_parts")
    fit(watch, table)


def _fit_services(watch: "Watch") -> None:
    if watch.settings["radio_every_min"] and not watch.link.schedule:
        from wristwake.link.schedule import Schedule

        Schedule(watch)
    if (watch.settings["steps"] == "on") != bool(watch.pedometer):
        from wristwake.pedometer import Pedometer
        from wristwake.step_file import switch

        unload("step_file")
        switch(watch, watch.pedometer or Pedometer())
    if watch.settings["journal"] == "on":
        from wristwake.journal import Journal

        watch.journal = watch.journal or Journal(watch)
        watch.journal.reopen()
    elif watch.journal:
        watch.journal.close()
        watch.remove_service(watch.journal)
        watch.journal = None
        unload("journal")
    if GESTURE in watch.parts or watch.settings["wake_gesture"] != "off" or watch.settings["send_gestures"] == "on":
        fit_gestures(watch)
    if (watch.settings["diary"] == "on") != bool(watch.diary):
        from wristwake.diary import Diary
        from wristwake.diary_files import fit

        unload("diary_files")
        fit(watch, watch.diary or Diary(watch))
