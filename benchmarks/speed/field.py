import lzma
from itertools import product

from benchmarks.speed.harness import COMMAND_LINE, HOUR_S, PYTHON, case, timed
from companion.field.archive import Archive
from companion.field.collecting import collect
from companion.field.logs import read_log
from companion.link import connect
from companion.recordings.recording import Look
from companion.training.behaviour import BehaviourLearner
from companion.training.behaviour.evidence import Noted
from companion.virtual.watch import VirtualWatch
from rigs.field_logs import pack_log
from shared_spec.journal_file import MISSED, READ, WRONG


@case("read_log", PYTHON, baseline="lzma, unchecked", longest_s=10 * HOUR_S)
def read(work):
    motion = work.recording.accel_mg
    return timed(read_log, pack_log(motion)), timed(lzma.decompress, lzma.compress(motion.tobytes(), preset=1))


@case("fit habits to 300 moments", PYTHON, sized=False)
def fit_habits(work):
    notes = {"bias_points": 0, "timeout_s": 5, "wakes": 2, "idle_timeouts": 1, "read_s": 12}
    moments = [
        Noted(
            "", work.recording.accel_mg[:125], looks=[Look(1, 2)] * (kind == MISSED), kind=kind, context=name, **notes
        )
        for kind, name in product((MISSED, WRONG, READ), ("desk", "driving") * 50)
    ]
    return timed(BehaviourLearner().train, moments)


@case("sync one log, virtual watch", PYTHON, longest_s=HOUR_S)
def fetch(work):
    log = pack_log(work.recording.accel_mg)
    with VirtualWatch(speed=0) as virtual, connect(virtual.port) as watch:
        folders = (work.folder / f"synced-{number}" for number in range(9))

        def once():
            virtual.write_file("/wristwake-data/logs/a.wwl", log)
            assert list(collect(watch, Archive(next(folders), watch.info.id)))

        return timed(once)


@case("sync, nothing new", COMMAND_LINE, sized=False)
def sync_command(work):
    return work.companion("sync", "--port", "virtual:t-watch-s3")


@case("settings over virtual Bluetooth", COMMAND_LINE, sized=False)
def bluetooth_command(work):
    return work.companion("settings", "--port", "virtual:t-watch-s3", "--ble")
