"""Starts and stops the diary, and keeps its files within their share of the flash. Unloaded between uses.

Only `new` is ever written to, and it is sealed by a rename. So a file that a host has fetched never changes.
"""

import json
import os
import struct
from array import array

import machine

from shared_spec import diary_file as spec
from shared_spec.portable import TYPE_CHECKING, const
from shared_spec.settings import DATA_FOLDER
from wristwake.unload import unload

if TYPE_CHECKING:
    from wristwake.diary import Diary
    from wristwake.watch import Watch

_FOLDER = DATA_FOLDER + "/" + spec.FOLDER
_NEW = _FOLDER + "/new"
_BLOCK_BYTES = const(4090)  # what littlefs's pointers leave of one, in a file of three
_FILE_BLOCKS = const(3)
_MOST_BLOCKS = const(91)  # 400 kB, less the folder's four, the copy that a write makes, and one for a seal
_KEPT_FREE_BLOCKS = const(16)  # for a model and the settings
_PATIENCE_MIN = const(120)  # lost to a full flash, before a file of about a day and a half makes way
_CHUNK_BYTES = const(140)  # a quarter of an hour, and one minute more at its longest
_MINUTE_BYTES = const(44)
_SENSOR_CHUNK_BYTES = const(130)  # what each sensor adds to those
_SENSOR_MINUTE_BYTES = const(90)
_MOST_NAME_CHARACTERS = const(40)


# Starts a new diary, or stops the watch's own.
def fit(watch: "Watch", diary: "Diary") -> None:
    if not watch.diary:
        begin(diary)
        watch.diary = diary
        watch.add_service(diary)
    else:
        diary.on_second()
        diary.end_minute()
        _stop(diary)
        watch.remove_service(diary)
        watch.diary = None
        unload("diary", "diary_sensors")


# `seal`, `erase` or `hand over TURN`; anything else only asks. The diary need not be on.
def act(watch: "Watch", action: bytes) -> "dict[str, object]":
    diary, changes = watch.diary, action in (b"seal", b"erase") or action.startswith(b"hand over ")
    if diary and changes:
        diary.on_second()  # the host may just have set the clock, and that dates the minutes before
        if action == b"erase":
            diary.end_minute()
        _stop(diary)
    try:
        if action == b"erase":
            for name in _sizes():
                os.remove(_FOLDER + "/" + name)
            if diary:
                diary.unwritten_min, diary.made_way = 0, False
        elif changes:
            _seal()
            if action != b"seal":
                for name in _sealed():
                    if "-" not in name:
                        os.rename(_FOLDER + "/" + name, "%s/%s-%d" % (_FOLDER, name, int(action[10:])))
    finally:
        if diary and changes:
            begin(diary, 0)
    return {"open": bool(diary and diary.file), "unwritten_min": diary.unwritten_min if diary else 0}


# Writes a START, for the minutes from this one on. Given no blocks to keep free, it drops as little as it can.
def begin(diary: "Diary", kept_free_blocks: int = _KEPT_FREE_BLOCKS) -> None:
    _stop(diary)
    start = _describe(diary)
    diary.minutes_since_start = diary.check = 0
    margin_bytes = len(diary.chunk) + spec.CHECK_BYTES
    try:
        if spec.FOLDER not in os.listdir(DATA_FOLDER):
            os.mkdir(_FOLDER)
        if _sizes().get("new", 0) + len(start) + 2 * margin_bytes > _open_bytes():
            _seal()
        if _make_way(kept_free_blocks, diary.unwritten_min):
            diary.made_way = True
        diary.full_bytes = _open_bytes() - margin_bytes
        reopen(diary)
        diary.check = diary.write(start, len(start), 1)
        if diary.file and diary.unwritten_min:
            _note_loss(min(diary.unwritten_min, 0xFFFF))
            diary.unwritten_min = 0
    except OSError as error:  # the next write tries again
        diary.watch.fault("storage", error)


# After a failed write, littlefs has kept the file as it was at the last flush.
def reopen(diary: "Diary") -> None:
    try:
        diary.file = open(_NEW, "ab")  # noqa: SIM115
        diary.file.seek(0, 2)
    except OSError as error:
        diary.watch.fault("storage", error)


def _stop(diary: "Diary") -> None:
    if diary.held_min:
        diary.write_held()
    diary.close()


# Fits the diary to the watch as it is now, and returns the START that says so.
def _describe(diary: "Diary") -> bytes:
    watch = diary.watch
    diary.changed()
    names: list[str] = []
    own: list[str] = []
    if watch.scheduler:
        context = watch.scheduler.context
        names = context.names()
        names += [name for name in {"unknown", context.name} if name not in names]  # it may still be the last model's
        own = sorted(name for name in context.sensors if context.sensors[name].own)[: spec.MOST_SENSORS]
    if names != getattr(diary, "context_names", None):
        diary.context_names, diary.context_tallies = names, array("H", bytes(2 * len(names) + 2))
    if own:
        from wristwake.diary_sensors import SensorKeeper

        sensors = [context.sensors[name] for name in own]
        if not diary.keeper or diary.keeper.sensors != sensors:
            diary.keeper = SensorKeeper(sensors)
    else:
        diary.keeper = None
    diary.chunk = bytearray(spec.HEAD_BYTES + _CHUNK_BYTES + _SENSOR_CHUNK_BYTES * len(own))
    diary.full_bits = 8 * (_CHUNK_BYTES - _MINUTE_BYTES + (_SENSOR_CHUNK_BYTES - _SENSOR_MINUTE_BYTES) * len(own))
    facts = [
        spec.VERSION,
        watch.board.name,
        max(diary.minute, -1),
        watch.clock.offset_min(diary.minute),
        diary.minutes_kept,
        int(machine.reset_cause() == machine.DEEPSLEEP_RESET),
        int(watch.pedometer is not None),
        int(watch.board.power is not None),
        names,
        [str(name)[:_MOST_NAME_CHARACTERS] for name in own],
    ]
    payload = json.dumps(facts, separators=(",", ":")).encode()
    return struct.pack("<BBHH", spec.START, 0, len(payload), 0) + payload


def _sizes() -> "dict[str, int]":
    names = os.listdir(_FOLDER) if spec.FOLDER in os.listdir(DATA_FOLDER) else []
    return {name: os.stat(_FOLDER + "/" + name)[6] for name in names}


# Oldest first.
def _sealed() -> "list[str]":
    return sorted(name for name in _sizes() if name[:6].isdigit())


def _seal() -> None:
    if _sizes().get("new"):
        sealed = _sealed()
        os.rename(_NEW, "%s/%06d" % (_FOLDER, int(sealed[-1][:6]) + 1 if sealed else 0))


def _spare_blocks() -> int:
    return _MOST_BLOCKS - sum((size - 1) // _BLOCK_BYTES + 1 for name, size in _sizes().items() if name[:6].isdigit())


# To which the open file may grow.
def _open_bytes() -> int:
    return _BLOCK_BYTES * max(min(_spare_blocks(), _FILE_BLOCKS), 1)


# Returns whether it dropped any file. On a flash that something else has nearly filled, it drops one for each that it
# starts. A flash that is quite full may be so only briefly, and must first have cost some minutes.
def _make_way(kept_free_blocks: int, unwritten_min: int) -> bool:
    flash, sealed, dropped = os.statvfs(_FOLDER), _sealed(), False
    free_blocks = flash[4] if 0 <= flash[4] <= flash[2] else 0  # the count wraps when the flash is nearly full
    fresh = not _sizes().get("new")
    short = unwritten_min >= _PATIENCE_MIN if free_blocks < 2 else fresh and free_blocks < kept_free_blocks
    cramped = kept_free_blocks and len(sealed) > 1 and short
    while cramped or _spare_blocks() < (_FILE_BLOCKS if kept_free_blocks and fresh else 0):
        if not cramped:
            _note_loss(0)  # first, so that no loss goes untold
        os.remove(_FOLDER + "/" + sealed.pop(0))
        if cramped:
            _note_loss(0)  # there may have been no room for it until now
        cramped, dropped = False, True
    return dropped


def _note_loss(minutes: int) -> None:
    with open(_FOLDER + "/lost", "ab") as file:
        file.write(struct.pack("<H", minutes))
