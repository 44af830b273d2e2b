"""Keeps what a watch was taught earlier, when a model that was trained without it is uploaded."""

from collections.abc import Callable
from dataclasses import replace

from companion.models import Model
from companion.parts.context.names import SHIPPED_NAMES
from companion.parts.context.table import names_in, own_ways_lost
from companion.parts.gesture.table import gesture_names
from shared_spec.model_file import CONTEXT, GESTURE


def keeping_taught(new: Model, old: Model, wrist: str, tell: Callable[[str], None]) -> Model:
    """`new`, with those of the old model's gestures and taught contexts that can stand beside its own."""
    tables = dict(new.tables)
    if tables.get(GESTURE) and set(gesture_names(old.tables.get(GESTURE, b""))) - set(gesture_names(tables[GESTURE])):
        from companion.training.gesture.merging import with_gestures_of

        tables[GESTURE] = with_gestures_of(tables[GESTURE], old.tables[GESTURE], wrist)
    if CONTEXT in tables and CONTEXT in old.tables:
        not_lost = {*names_in(tables[CONTEXT]), *SHIPPED_NAMES, *new.notes.get("context", {}).get("dropped", [])}
        lost = [name for name in names_in(old.tables[CONTEXT]) if name not in not_lost]
        lost += own_ways_lost(old.tables[CONTEXT], tables[CONTEXT])
        if lost:
            from companion.training.context.merging import with_contexts_of

            tables[CONTEXT] = with_contexts_of(tables[CONTEXT], old.tables[CONTEXT], lost, tell)
    return replace(new, tables=tables)
