"""Fits the watch with the parts that its settings ask for, and takes out the others. Unloaded between uses.

A part that is off is not imported. One that is switched off later gives back all but its kernels and its names, which
MicroPython keeps until a reset.
"""

import os

import machine

from shared_spec.model_file import CONTEXT, GLANCE, SENSING
from shared_spec.portable import TYPE_CHECKING
from shared_spec.settings import DATA_FOLDER
from wristwake.unload import unload

if TYPE_CHECKING:
    from wristwake.screen import Face
    from wristwake.watch import Watch


def start(watch: "Watch", face: "Face | None") -> None:
    from wristwake.clock import Clock
    from wristwake.link import Link
    from wristwake.sampler import Sampler
    from wristwake.screen import Screen
    from wristwake.stages import attempt
    from wristwake.startup import finish

    unload("stages", "startup")
    board = watch.board
    watch.imu, watch.problem, watch.settings = board.imu, board.problem, board.settings
    watch.settings.on_failure = watch.fault
    watch.parts, watch.kept, watch.model_state = {}, (), (0, "")
    watch.scheduler = watch.journal = watch.recorder = None
    watch.follower = None, None, None
    watch.loses_nothing = watch.made_room = False
    watch.clock = Clock(board, _zone_of_system_clock())
    watch.screen = Screen(watch, face)
    watch.link = Link(watch)
    watch.add_service(watch.link)
    if not attempt(board, "models", _load_models, watch):
        attempt(board, "shipped models", _load_models, watch)
    for name, problem in (("board", board.problem), ("settings", watch.settings.problem)):
        if problem:
            watch.fault(name, problem)
    if machine.reset_cause() == machine.WDT_RESET:
        watch.fault("watchdog")
    watch.sampler = Sampler(watch.imu, watch.glance, watch.screen)
    attempt(board, "sensor", watch.start_sensor)
    apply_settings(watch)
    _resume_plan(watch)
    finish(watch)


# False if the wearer asks for the REPL.
def may_run(watch: "Watch") -> bool:
    watch.loses_nothing = watch.imu.can_doze and not _has_program(watch)
    if machine.reset_cause() == machine.DEEPSLEEP_RESET:
        # A look that began with the pick-up is over before the detector has started, so the pick-up counts as one.
        reason = machine.wake_reason()
        if reason != machine.TIMER_WAKE and (reason != machine.EXT0_WAKE or watch.configure_glance()):
            watch.light()
    elif watch.board.buttons:
        from wristwake.startup import repl_wanted

        unload("startup")
        return not repl_wanted(watch)
    return True


# Whether the loop calls any code but Wristwake's own. Only such code can have variables that a deep sleep would lose.
def _has_program(watch: "Watch") -> bool:
    link = watch.link
    called: list[object] = [watch, watch.screen.face] + link.carriers + link.listeners  # type: ignore[operator]
    called += [entry[0] for entries in watch.hooks.values() for entry in entries]
    homes = [getattr(type(each), "__module__", "") for each in called if each is not None]
    return bool(watch.kept or link.commands or [home for home in homes if not home.startswith("wristwake.")])


def apply_settings(watch: "Watch") -> None:
    from shared_spec.settings import quiet_minutes, turn_axes

    unload("shared_spec.settings")
    settings = watch.settings
    _fit_learned_parts(watch)
    _fit_services(watch)
    axes = settings["axes"] or watch.board.axes
    watch.calibrated = bool(axes)
    axes = turn_axes(axes or "+x+y+z", settings["orientation"])
    if axes != watch.imu.axes:
        watch.imu.set_axes(axes)
        watch.glance.restart()
        if CONTEXT in watch.parts:
            watch.parts[CONTEXT].restart()
    watch.quiet_minutes = quiet_minutes(settings["quiet_hours"])
    watch.clock.set_system_clock()
    watch.configure_glance()
    watch.screen.apply_settings()
    watch.notify("on_settings")


# `watch.context` or `watch.sensing`. A part that a program has asked for stays, whatever the settings say.
def keep_part(watch: "Watch", name: str) -> object:
    kind = CONTEXT if name == "context" else SENSING
    watch.kept += (kind,)
    if kind not in watch.parts:
        _fit_learned_parts(watch)
    return watch.parts[kind]


# For a part that is not loaded: makes it if it is on, and otherwise only checks the table.
def offer_table(watch: "Watch", kind: int, table: bytes) -> None:
    if kind == GLANCE:
        from wristwake.glance import Glance

        watch.parts[kind] = watch.glance = Glance(table)
    else:
        from wristwake import context_parts

        unload("context_parts")
        (context_parts.make if kind in _wanted(watch) else context_parts.check)(watch, kind, table)


def _zone_of_system_clock() -> int:
    try:
        with open(DATA_FOLDER + "/clock-zone") as file:
            return int(file.read())
    except (OSError, ValueError):
        return 0


def _resume_plan(watch: "Watch") -> None:
    try:
        names = os.listdir(DATA_FOLDER + "/plan")
    except OSError:
        return
    if names:
        try:
            from wristwake.recorder import Recorder

            Recorder(watch, int(names[0]))
        except Exception as error:
            watch.fault("plan", error)


# Sensing learns from the context's windows, so it has no work without them.
def _wanted(watch: "Watch") -> "list[int]":
    kinds = [GLANCE]
    if watch.settings["context"] == "on" or CONTEXT in watch.kept:
        kinds.append(CONTEXT)
    if (CONTEXT in kinds and watch.settings["sensing"] != "off" and not watch.made_room) or SENSING in watch.kept:
        kinds.append(SENSING)
    return kinds


def _load_models(watch: "Watch", running: bool = False) -> None:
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
    if "models" in watch.board.left_out:
        watch.model_state = 0, "the stored models are left out: " + watch.board.left_out["models"]
        model_store.install(watch.install_table, 0, kinds)
    else:
        watch.model_state = model_store.load(watch.install_table, kinds)
    if watch.model_state[1]:
        watch.fault("model", watch.model_state[1])


def _fit_learned_parts(watch: "Watch") -> None:
    kinds = _wanted(watch)
    if [kind for kind in kinds if kind not in watch.parts]:
        _load_models(watch, True)
    if len(watch.parts) > 1:
        from wristwake.context_parts import fit

        unload("context_parts")
        fit(watch, kinds)


def _fit_services(watch: "Watch") -> None:
    if watch.settings["radio_every_min"] and not watch.link.schedule:
        from wristwake.link.schedule import Schedule

        Schedule(watch)
    if watch.settings["journal"] == "on":
        from wristwake.journal import Journal

        watch.journal = watch.journal or Journal(watch)
        watch.journal.reopen()
    elif watch.journal:
        watch.journal.close()
        watch.remove_service(watch.journal)
        watch.journal = None
        unload("journal")
