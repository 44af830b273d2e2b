import sys

from benchmarks.speed.harness import COMMAND_LINE, MINUTE_S, PYTHON, Cost, case, timed
from companion.link import connect
from companion.models import SHIPPED_FOLDER, load_model
from companion.virtual.watch import VirtualWatch

_PORT = ("--port", "virtual:t-watch-s3")


@case("--help", COMMAND_LINE, baseline="importing typer", sized=False, targets={MINUTE_S: Cost(0.25)})
def help_command(work):
    return work.companion("--help"), work.script("import typer")


@case("demo, unpaced", COMMAND_LINE, sized=False, targets={MINUTE_S: Cost(60)})
def demo_command(work):
    return work.companion("demo")


def beside_mpremote(work, ours, theirs):
    """On one watch that is already running. mpremote stops its program, so it goes last."""
    with VirtualWatch() as watch:
        cost = work.companion(*ours, "--port", watch.port)
        return cost, work.process(sys.executable, "-m", "mpremote", "connect", watch.port, *theirs)


@case("upload, virtual watch", COMMAND_LINE, baseline="mpremote cp", sized=False)
def upload_command(work):
    model = SHIPPED_FOLDER / "glance.wwm"
    return beside_mpremote(work, ["upload", model], ["cp", "--force", model, ":copy.wwm"])


@case("settings, virtual watch", COMMAND_LINE, baseline="mpremote cat", sized=False)
def settings_command(work):
    return beside_mpremote(work, ["settings"], ["cat", ":main.py"])


def on_a_new_watch(*arguments):
    feature = f"{' '.join(arguments)}, virtual watch"
    case(feature, COMMAND_LINE, sized=False)(lambda work: work.companion(*arguments, *_PORT))


on_a_new_watch("install", "--yes")
on_a_new_watch("doctor")
on_a_new_watch("calibrate")
on_a_new_watch("behaviour")
on_a_new_watch("live", "--json", "--seconds", "0.1")


@case("RemoteWatch.upload", PYTHON, sized=False)
def uploading(work):
    with connect(_PORT[1]) as watch:
        return timed(watch.upload, load_model())


@case("VirtualWatch.play", PYTHON, baseline="real time", longest_s=3600)
def playing(work):
    with VirtualWatch(speed=0, usb_power=False) as watch:
        return timed(watch.play, work.recording.accel_mg), Cost(work.seconds)
