"""Which of a watch's tables `sync` learnt from its wearer, so that they leave with that wearer.

The watch keeps this, so it holds on any computer:
wearer/learnt    for each part, the CRC-32 of the learnt tables that it runs or could roll back to
wearer/PART      the uploaded table that they replaced, if there was one
"""

import json
import warnings
import zlib

from companion.field.archive import Archive
from companion.link import RemoteWatch
from companion.models import Model
from shared_spec.model_file import BEHAVIOUR, PART_NAMES

VERSION = 1

_FOLDER, _FILE = "wearer", "learnt"

Checksums = dict[str, list[int]]


def has_learnt(watch: RemoteWatch) -> bool:
    return _FILE in watch.list_files(_FOLDER)


def upload_learnt(watch: RemoteWatch, model: Model) -> None:
    """The note comes first, so that no learnt table is ever in force without it."""
    learnt, parts, files = _read(watch), watch.model_state()["parts"], watch.list_files(_FOLDER)
    for kind, table in model.tables.items():
        name = PART_NAMES[kind]
        old = parts.get(name, {})
        kept = [old["crc32"]] if old.get("crc32") in learnt.get(name, []) else []
        if old.get("uploaded") and not kept and kind != BEHAVIOUR:
            watch.save_file(f"{_FOLDER}/{name}", watch.read_model().tables[kind])
        elif not kept and name in files:
            watch.delete_file(f"{_FOLDER}/{name}", files[name])
        learnt[name] = [*kept, zlib.crc32(table)]
    _save(watch, learnt)
    watch.upload(model)


def take_off_learnt(watch: RemoteWatch) -> None:
    """Puts back what the watch ran before it learnt, and leaves nothing to roll back to. Habits always go."""
    files, parts = watch.list_files(_FOLDER), watch.model_state()["parts"]
    if _FILE not in files and PART_NAMES[BEHAVIOUR] not in parts:
        return
    learnt = _read(watch)
    gone = [name for name in parts if name == PART_NAMES[BEHAVIOUR] or parts[name]["crc32"] in learnt.get(name, [])]
    if learnt or gone:
        tables = {}
        for kind, table in watch.read_model().tables.items():
            if (name := PART_NAMES[kind]) not in gone and parts[name]["uploaded"]:
                tables[kind] = table
            elif name in gone and name in files:
                tables[kind] = watch.download(f"{_FOLDER}/{name}")
        watch.start_afresh(Model(tables))
    for name in [*PART_NAMES.values(), _FILE]:
        if name in files:
            watch.delete_file(f"{_FOLDER}/{name}", files[name])
    if gone:
        warnings.warn(f"The watch no longer runs what it learnt from its last wearer: {', '.join(gone)}.", stacklevel=2)


def welcome_back(watch: RemoteWatch, archive: Archive) -> None:
    """A wearer whose models were taken off has them trained again. Those that release 0.1.0 sent are noted."""
    sent = [path.read_bytes() for path in archive.wearer_folder(archive.wearer).glob("models/*.wwm")]
    if not sent or has_learnt(watch):
        return
    tables = watch.read_model().tables.items()
    learnt = {
        PART_NAMES[kind]: [zlib.crc32(table)] for kind, table in tables if table and any(table in m for m in sent)
    }
    anew = tuple(f"{archive.wearer}/{name}" for name in set(PART_NAMES.values()) - set(learnt))
    archive.trained_on = {key: amount for key, amount in archive.trained_on.items() if not key.startswith(anew)}
    archive.seen = 0
    archive.save_state()
    _save(watch, learnt)


def _read(watch: RemoteWatch) -> Checksums:
    if not has_learnt(watch):
        return {}
    try:
        stored = json.loads(watch.download(f"{_FOLDER}/{_FILE}"))
        if stored["version"] != VERSION:
            raise ValueError
        return {name: list(map(int, checksums)) for name, checksums in stored["parts"].items()}
    except (ValueError, KeyError, TypeError, AttributeError, OverflowError, RecursionError):
        warnings.warn("The watch's note of what it learnt cannot be read, so all counts as learnt.", stacklevel=2)
        return {name: [part["crc32"]] for name, part in watch.model_state()["parts"].items() if part["uploaded"]}


def _save(watch: RemoteWatch, learnt: Checksums) -> None:
    watch.save_file(f"{_FOLDER}/{_FILE}", json.dumps({"version": VERSION, "parts": learnt}).encode())
