"""The watch's readers of its own small files, under MicroPython. Each is given the path of its inputs.

The watch and its flash are stand-ins, so that a million files take seconds. Each returns a count of the outcomes.
"""

import io
import sys
from array import array


class _Anything:
    def __init__(self, **values):
        for name in values:
            setattr(self, name, values[name])


def _nothing(*_):
    pass


def _tally(path, read):
    """Each input follows its length."""
    outcomes, inputs = {}, open(path.decode(), "rb")  # noqa: SIM115
    while length := inputs.read(2):
        data = inputs.read(int.from_bytes(length, "little"))
        try:
            outcome = read(data)
        except Exception as error:
            sys.print_exception(error)
            raise AssertionError(data)
        outcomes[outcome] = outcomes.get(outcome, 0) + 1
    return outcomes


def steps(path):
    from wristwake import pedometer, step_file

    step_file.unload = pedometer.unload = _nothing
    step_file.os = _Anything(listdir=lambda _: ("wristwake-data", "steps"))
    clock = _Anything(local_minute=lambda: today * 1440, utc_minute=0, minute_at_ms=1)
    watch = _Anything(
        scheduler=None, glance=_Anything(state=array("i", bytes(4096))), clock=clock, add_service=_nothing
    )

    def read(data):
        nonlocal today
        today = (-1, 20_833, 20_834)[sum(data) % 3]
        step_file.open = lambda *_: io.BytesIO(data)
        step_file._start(watch, pedometer.Pedometer())
        watch.pedometer.on_second()
        assert 0 <= watch.steps < 20_000_000
        return "read" if watch.steps else "starts from 0"

    today = 0
    return _tally(path, read)


def own_settings(path):
    from wristwake import own_settings as module

    class Settings:
        defaults, update = {}, None

        def __getitem__(self, name):
            return self.defaults[name]

        def on_failure(self, *_):
            self.failed = True

    def read(data):
        module.open = lambda *_: io.BytesIO(data)
        settings = Settings()
        own = module.OwnSettings(settings)
        assert own.add_setting("goal", 8, range(20)) in range(20)
        assert isinstance(own.add_setting("name", "me"), str) and isinstance(own.add_setting("scale", 1.0), float)
        return "counted as a fault" if hasattr(settings, "failed") else "read"

    return _tally(path, read)


def plans(path):
    """A plan that is taken must then run from its offer, through its cues, to its end."""
    from companion.virtual.firmware.modules import install
    from companion.virtual.hardware.assembly import Hardware

    install(Hardware("generic", pixels=False))
    from wristwake import recorder

    log = _Anything(mark=_nothing, add=_nothing, flush=_nothing, size_bytes=0)
    recorder.Log, recorder.call_once = lambda *_: log, _nothing
    flash = 0, 4096, 500, 0, 400
    recorder.os = _Anything(statvfs=lambda _: flash, listdir=lambda _: ("logs",), rename=_nothing, remove=_nothing)
    imu = _Anything(has_gyro=True, gyro_ready=True, gyro=None, ask_gyro=_nothing)
    watch = _Anything(imu=imu, clock=_Anything(stamp=_nothing), kept=(), sample_count=0)
    watch.add_service = watch.remove_service = watch.show_message = watch.configure_glance = _nothing

    def read(data):
        log.file = io.BytesIO()
        recorder.open = lambda *_: io.BytesIO(data)
        try:
            taken = recorder.Recorder(watch, 0)
        except ValueError:
            return "refused"
        taken.offer()
        if taken.sequence:
            taken._start()
        for _ in range(4):
            if taken.log:
                watch.sample_count += 500
                taken.on_batch(None, 4)
        return "run"

    return _tally(path, read)
