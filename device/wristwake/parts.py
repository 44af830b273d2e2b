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
    from typing import Any

    from wristwake.watch import Watch


def start(watch: "Watch", face: "Any") -> None:
    from wristwake.clock import Clock
    from wristwake.field import Field
    from wristwake.link import Link
    from wristwake.sampler import Sampler
    from wristwake.screen import Screen
    from wristwake.stages import attempt
    from wristwake.startup import finish

    unload("stages", "startup")
    board = watch.board
    watch.imu, watch.problem, watch.settings = board.imu, board.problem, board.settings
    watch.settings.on_failure = watch.fault
    watch.battery_percent, watch.auto_battery, watch.usb_powered = -1, True, False
    watch.parts, watch.kept, watch.model_state = {}, (), (0, "")
    watch.scheduler, watch.follower, watch.context_label = None, (None, None, None), b""
    watch.sample_count = watch.tend_at = 0
    watch.clock = Clock(board)
    watch.screen = Screen(watch, face)
    watch.link = Link(watch)
    watch.field = Field(watch)
    if not attempt(board, "models", _load_models, watch):
        attempt(board, "shipped models", _load_models, watch)
    for name, problem in (("board", board.problem), ("settings", watch.settings.problem)):
        if problem:
            watch.fault(name, problem)
    if machine.reset_cause() == machine.WDT_RESET:
        watch.fault("watchdog")
    watch.sampler = Sampler(watch)
    attempt(board, "sensor", watch.sampler.start)
    apply_settings(watch)
    resume_plan(watch)
    finish(watch)


# False if the wearer asks for the REPL.
def may_run(watch: "Watch") -> bool:
    if machine.reset_cause() == machine.DEEPSLEEP_RESET:
        if machine.wake_reason() == machine.EXT1_WAKE:
            watch.light()  # the press that ended the deep sleep
    elif watch.board.buttons:
        from wristwake.startup import repl_wanted

        unload("startup")
        return not repl_wanted(watch)
    return True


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
    watch.configure_glance()
    watch.screen.apply_settings()
    watch.notify("on_settings")


# What Watch has only once it is asked for. A part that a program has asked for stays, whatever the settings say.
def provide(watch: "Watch", name: str) -> "Any":
    if name == "models":
        from wristwake.model_store import ModelStore

        store = ModelStore(watch.install_table)
        store.in_force, store.problem = watch.model_state
        return store
    kind = CONTEXT if name == "context" else SENSING
    watch.kept += (kind,)
    if kind not in watch.parts:
        _fit_learned_parts(watch)
    return watch.parts[kind]


# For a part that is not loaded: makes it if it is on, and otherwise only checks the table.
def offer_table(watch: "Watch", kind: int, table: bytes) -> None:
    if kind in _wanted(watch):
        watch.parts[kind] = _make(watch, kind, table)
    elif kind == CONTEXT:
        from wristwake.context_table import make_spectrum, parse_table

        try:
            parse_table(table)
            make_spectrum(table)
        finally:
            unload("context", "spectrum")
    else:
        from wristwake.sensing_table import record_samples

        interval = record_samples(table)
        if watch.scheduler:
            watch.scheduler.interval = interval


def resume_plan(watch: "Watch") -> None:
    try:
        names = os.listdir(DATA_FOLDER + "/plan")
    except OSError:
        return
    if names:
        try:
            from wristwake.recorder import Recorder

            watch.field.recorder = Recorder(watch, int(names[0]))
        except Exception as error:
            watch.fault("plan", error)


# Sensing learns from the context's windows, so it has no work without them.
def _wanted(watch: "Watch") -> "list[int]":
    kinds = [GLANCE]
    if watch.settings["context"] == "on" or CONTEXT in watch.kept:
        kinds.append(CONTEXT)
    if (CONTEXT in kinds and watch.settings["sensing"] != "off") or SENSING in watch.kept:
        kinds.append(SENSING)
    return kinds


def _make(watch: "Watch", kind: int, table: bytes) -> "Any":
    if kind == GLANCE:
        from wristwake.glance import Glance

        watch.glance = Glance(table)
        return watch.glance
    if kind == SENSING:
        from wristwake.sensing import Sensing

        return Sensing(table)
    from wristwake.context import Context
    from wristwake.scheduler import Scheduler

    context = Context(table, watch.fault)
    watch.scheduler = Scheduler(watch, context)
    return context


def _load_models(watch: "Watch", running: bool = False) -> None:
    in_use = "models" in watch.__dict__
    store, kinds = watch.models, _wanted(watch)
    if CONTEXT in kinds and SENSING not in kinds and store.numbers():
        kinds.append(SENSING)  # an uploaded table says how long a record is, even with the policy off
    if not (running and _add_missing(watch, store, kinds)):
        if "models" in watch.board.left_out:
            store.in_force, store.problem = 0, "the stored models are left out: " + watch.board.left_out["models"]
            store.install({}, kinds)
        else:
            store.load(kinds)
        if store.problem:
            watch.fault("model", store.problem)
    if not in_use:
        watch.put_away_models()


# Leaves the parts that are running as they are. False if the model in force does not suit the others.
def _add_missing(watch: "Watch", store: "Any", kinds: "list[int]") -> bool:
    try:
        store.install(store.places(store.in_force), [kind for kind in kinds if kind not in watch.parts])
        return True
    except (ValueError, OSError):
        return False


def _fit_learned_parts(watch: "Watch") -> None:
    parts, settings, kinds = watch.parts, watch.settings, _wanted(watch)
    if [kind for kind in kinds if kind not in parts]:
        _load_models(watch, True)
    if CONTEXT not in kinds and parts.pop(CONTEXT, None):
        watch.scheduler.stop()
        watch.scheduler = None
        unload("context", "scheduler", "spectrum")
    if SENSING not in kinds and parts.pop(SENSING, None):
        unload("sensing")
    scheduler = watch.scheduler
    if scheduler:
        policy = None if settings["sensing"] == "off" else parts[SENSING]
        if policy:
            policy.configure(settings["sensing"], float(settings["sensing_alpha"]))
        if policy is not scheduler.policy:
            scheduler.use(policy)
        scheduler.bind()
    unload("sensing_setup")


def _fit_services(watch: "Watch") -> None:
    field = watch.field
    if watch.settings["radio_every_min"] and not field.schedule:
        from wristwake.link.schedule import Schedule

        field.schedule = Schedule(watch)
    if watch.settings["journal"] == "on":
        from wristwake.journal import Journal

        field.journal = field.journal or Journal(watch)
        field.journal.reopen()
    elif field.journal:
        field.journal.close()
        watch.remove_service(field.journal)
        field.journal = None
        unload("journal")
