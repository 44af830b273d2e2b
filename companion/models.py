"""Model files on the desktop."""

import json
from dataclasses import asdict, dataclass, field
from pathlib import Path
from typing import Any

import wristwake
from companion.errors import CompanionError
from companion.files import write_atomically
from shared_spec import model_file
from shared_spec.model_layout import MAGIC, unpack
from shared_spec.model_packing import pack

SHIPPED_FOLDER = Path(wristwake.__file__).parent / "defaults"


@dataclass(frozen=True)
class Verdict:
    """How a new table compares with the one that it would replace, on data left out of its training.

    `sync` uploads only what is better, and `upload` asks before it sends what is worse.
    """

    comparison: str
    better: bool = False
    worse: bool = False

    @classmethod
    def of_gains(cls, comparison: str, *gains: float, margin: float = 0) -> "Verdict":
        """Worse if it loses more than the margin on any measure; else better if it gains more on one."""
        worse = any(gain < -margin for gain in gains)
        return cls(comparison, not worse and any(gain > margin for gain in gains), worse)

    def as_notes(self) -> dict[str, Any]:
        return asdict(self)


@dataclass
class Model:
    """Tables by kind (`model_file.GLANCE`, ...), and what training noted about each part, by the part's name."""

    tables: dict[int, bytes]
    notes: dict[str, dict[str, Any]] = field(default_factory=dict)

    def verdict(self, part: str) -> Verdict:
        notes = self.notes.get(part, {})
        comparison = str(notes.get("comparison", "It has not been compared with another model."))
        return Verdict(comparison, bool(notes.get("better")), bool(notes.get("worse")))

    def is_compared(self, part: str) -> bool:
        return "comparison" in self.notes.get(part, {})

    def over(self, base: "Model") -> "Model":
        """This model, with the parts that it lacks taken from `base`."""
        replaced = {model_file.PART_NAMES[kind] for kind in self.tables}
        kept_notes = {part: notes for part, notes in base.notes.items() if part not in replaced}
        return Model(base.tables | self.tables, kept_notes | self.notes)

    def save(self, path: Path) -> None:
        notes = {model_file.NOTES: json.dumps(self.notes, sort_keys=True).encode()} if self.notes else {}
        write_atomically(path, pack(self.tables | notes))


def read_model(path: Path, needed: int | None = None) -> Model:
    """Only the parts that the file holds. A file without the `needed` kind of table is refused."""
    try:
        with path.open("rb") as file:
            data = file.read(model_file.MAX_FILE_BYTES)
        if data.startswith(MAGIC):  # any other file is better called no model than a large one
            model_file.check_size(path.stat().st_size)
        tables = {kind: bytes(table) for kind, table in unpack(data).items()}
        notes = json.loads(tables.pop(model_file.NOTES, b"{}"))
        if not isinstance(notes, dict) or not all(map(_are_notes, notes.values())):
            raise model_file.ModelError("its notes are damaged")
    except (ValueError, RecursionError) as error:
        raise CompanionError(f"{path}: {error}. Use a file written by `companion train`.") from error
    if needed and needed not in tables:
        held, part = " and ".join(map(model_file.PART_NAMES.__getitem__, tables)), model_file.PART_NAMES[needed]
        raise CompanionError(f"{path} is a {held} model. Give a file from `companion train {part}`.")
    return Model(tables, notes)


def _are_notes(part: Any) -> bool:
    sources = part.get("trained_on", []) if isinstance(part, dict) else None
    return isinstance(sources, list) and all(isinstance(source, str) for source in sources)


def load_model(path: Path | None = None, needed: int | None = None) -> Model:
    """What a freshly installed watch runs after `path` is uploaded to it: the shipped parts fill in the rest."""
    model = Model({})
    for shipped in sorted(SHIPPED_FOLDER.glob("*.wwm")):
        model = read_model(shipped).over(model)
    return read_model(path, needed).over(model) if path else model
