"""From labelled recordings to a gesture model."""

from collections import Counter
from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, replace
from itertools import chain
from os import cpu_count

import numpy as np

from companion.errors import CompanionError
from companion.parts.gesture.table import Frames, GestureModel, Template
from companion.people import person_of
from companion.recordings.recording import Recording
from companion.training.gesture import FEWEST_EXAMPLES
from companion.training.gesture.examples import Example, dismissed_motion, gather_examples, other_motion
from companion.training.gesture.near_misses import with_check
from companion.training.gesture.rehearsing import OwnMotion, rehearse
from companion.training.gesture.templates import Way, is_shared, learn_ways, with_limit
from shared_spec.model_file import ModelError
from wristwake.gesture_table import MAX_NAME_BYTES, MAX_TABLE_BYTES, MAX_TEMPLATES, check_names
from wristwake.kernels.gesture import FIRST_STEP, FIRST_TEMPLATE, STEP_BYTES
from wristwake.kernels.gesture_check import FIRST_ROW, ROW_BYTES

_MOST_WAYS = 6
_MOST_SHARED_TEMPLATES = 10  # several people's are wider, so they wake more often and cost the watch more
_SENSITIVITY_A_DOUBLING = 125  # of the limits


@dataclass(frozen=True)
class Teaching:
    model: GestureModel
    examples: dict[str, list[Example]]  # of each gesture that was taught, and not just kept
    most_ways: int
    scale: float  # of the limits, for the sensitivity
    own: OwnMotion
    dismissed: dict[str, Frames]  # what a review said was not each gesture
    narrowed: set[str]  # by the user's own motion
    unused: list[str]  # why each label that taught nothing did not

    def ways_from(self, name: str, examples: Sequence[Example]) -> tuple[list[Way], list[Example]]:
        """Of that gesture, from examples of it and of the others."""
        members = [each for each in examples if each.name == name]
        ways, strays = learn_ways(members, self.most_ways)
        if is_shared(members):
            ways = [with_check(way, examples, np.vstack([self.own.frames, self.dismissed[name]])) for way in ways]
        scaled = [(with_limit(way.template, self.scale * way.template.limit), way.floor) for way in ways]
        return [Way(template, min(floor, template.limit)) for template, floor in scaled], strays


def teach(recordings: Sequence[Recording], old: GestureModel | None, sensitivity: int, seed: int) -> Teaching:
    """Gestures of the old model stay as they are, unless the recordings teach them again."""
    wrist = old.wrist if old and old.wrist else _usual_wrist(recordings)
    examples, unused = _examples_by_name(recordings, wrist)
    kept = [each for each in (old.templates if old else ()) if each.name not in examples]
    if kept and old and not old.wrist and wrist:  # nothing says how those would be mirrored
        wrist = ""
        examples, unused = _examples_by_name(recordings, wrist)
    try:
        check_names([*dict.fromkeys(each.name for each in kept), *examples])
    except ModelError as error:
        raise CompanionError(f"Cannot train: {error}. Rename or drop some with `companion label`.") from error

    own = OwnMotion(other_motion(recordings, wrist), len({person_of(each) for each in recordings}))
    scale = 2 ** ((sensitivity - 50) / _SENSITIVITY_A_DOUBLING)
    dismissed = {name: dismissed_motion(recordings, name, wrist) for name in examples}
    teaching = Teaching(GestureModel(()), examples, _most_ways(examples, kept), scale, own, dismissed, set(), unused)
    refused = {span.name for each in recordings for span in each.dismissed} & {each.name for each in kept}
    unused += [f'the "no" to {name}, since its examples were not given too' for name in sorted(refused)]

    def learn(name: str) -> tuple[list[Example], list[Template], bool]:
        ways, strays = teaching.ways_from(name, list(chain(*examples.values())))
        return strays, *rehearse(ways, own, dismissed[name], seed)

    with ThreadPoolExecutor(cpu_count()) as pool:  # most of the time is matching, which needs no lock
        learnt = dict(zip(examples, pool.map(learn, examples), strict=True))
    templates = list(kept)
    for name, (strays, rehearsed, narrowed) in learnt.items():
        unused += [f"{each.place} is unlike the other examples" for each in strays]
        templates += rehearsed
        if narrowed:
            teaching.narrowed.add(name)
    templates = fewest_dropped(templates, len(kept))
    hushed = {name for members in examples.values() for each in members for name in each.sets_off}
    model = GestureModel(tuple(templates), wrist, frozenset(hushed.union(old.hushed if old and kept else ())))
    if len(model.to_table()) > MAX_TABLE_BYTES:
        raise CompanionError("The model has no room for more gestures. Train them all together, from their recordings.")
    return replace(teaching, model=model)


def fewest_dropped(templates: list[Template], kept: int) -> list[Template]:
    """Makes room in a full model: the old gesture with most templates gives up its last."""
    while len(templates) > MAX_TEMPLATES:
        [(name, _)] = Counter(each.name for each in templates[:kept]).most_common(1)
        templates.remove([each for each in templates[:kept] if each.name == name][-1])
        kept -= 1
    return templates


def _usual_wrist(recordings: Sequence[Recording]) -> str:
    wrists = Counter(each.wrist for each in recordings for _ in each.gestures if each.wrist)
    return max(sorted(wrists), key=wrists.__getitem__, default="")


def _examples_by_name(recordings: Sequence[Recording], wrist: str) -> tuple[dict[str, list[Example]], list[str]]:
    found, unused = gather_examples(recordings, wrist)
    names = sorted({label.name for each in recordings for label in each.gestures})
    if not names:
        raise CompanionError(
            "No gesture is labelled. Give the recordings of its examples too,"
            " or record some with `companion record --gesture NAME`."
        )
    examples = {name: [each for each in found if each.name == name] for name in names}
    for name, members in examples.items():
        if len(members) < FEWEST_EXAMPLES:
            why = "".join(f" {reason}." for reason in [each for each in unused if each.startswith(f"{name} at ")][:3])
            raise CompanionError(
                f"Training needs {FEWEST_EXAMPLES} examples of each gesture, and {name} has {len(members)}.{why}"
                " Record more with `companion record --gesture`."
            )
    return examples, unused


def _most_ways(examples: dict[str, list[Example]], kept: Sequence[Template]) -> int:
    """That each gesture may have, for all to fit the table."""

    def size_bytes(steps: int, checked: bool) -> int:
        return FIRST_STEP + STEP_BYTES * steps + checked * (FIRST_ROW + (steps + 1) // 2 * ROW_BYTES)

    room_bytes = MAX_TABLE_BYTES - FIRST_TEMPLATE - 8 * (MAX_NAME_BYTES + 1)
    room_bytes -= sum(size_bytes(len(each.frames), bool(each.check)) for each in kept)
    one_each = sum(
        size_bytes(max(len(each.frames) for each in members), is_shared(members)) for members in examples.values()
    )
    shared = any(map(is_shared, examples.values()))
    room = (_MOST_SHARED_TEMPLATES if shared else MAX_TEMPLATES) - len(kept)
    return max(min(int(room_bytes / one_each), room // len(examples), _MOST_WAYS), 1)
