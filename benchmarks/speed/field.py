import lzma

from benchmarks.speed.harness import COMMAND_LINE, HOUR_S, PYTHON, case, timed
from companion.field.archive import Archive
from companion.field.collecting import collect
from companion.field.logs import read_log
from companion.link import connect
from companion.virtual.watch import VirtualWatch
from rigs.field_logs import pack_log


@case("read_log", PYTHON, baseline="lzma, unchecked", longest_s=HOUR_S)
def read(work):
    motion = work.recording.accel_mg
    return timed(read_log, pack_log(motion)), timed(lzma.decompress, lzma.compress(motion.tobytes()))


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
