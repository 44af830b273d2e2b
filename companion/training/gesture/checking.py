"""What to tell the user about a new model: each example is tried on templates that were made without it."""

from collections import Counter
from collections.abc import Iterator
from concurrent.futures import Executor, ThreadPoolExecutor
from itertools import combinations
from os import cpu_count
from typing import Any

import numpy as np

from companion.models import Verdict
from companion.parts.gesture.detect import match_frames
from companion.parts.gesture.table import Frames, GestureModel
from companion.people import deal_folds
from companion.training.gesture.examples import Example
from companion.training.gesture.rehearsing import ACCIDENTS_AN_HOUR, count_accidents
from companion.training.gesture.teaching import Teaching
from companion.training.gesture.templates import with_limit

_FOLDS = 4
_CONFUSED_SHARE = 0.2
_MOST_UNUSED = 20  # notes share the model file's size limit
_POOR_SHARE = 0.7
_OFTEN_AN_HOUR = 2 * ACCIDENTS_AN_HOUR


def check(teaching: Teaching, old: GestureModel | None, seed: int) -> tuple[Verdict, dict[str, Any]]:
    """The verdict, and the findings for the model's notes."""
    model = teaching.model
    with ThreadPoolExecutor(cpu_count()) as pool:
        accidents = pool.submit(count_accidents, model, teaching.own, teaching.narrowed, seed)
        heard = _heard(teaching, pool)
    gestures: dict[str, dict[str, Any]] = {}
    for name, (rate, own_count) in accidents.result().items():
        members = teaching.examples.get(name, [])
        gestures[name] = {
            "examples": len(members),
            "caught": sum(name in names for names in heard[name]) if members else None,
            "left_out": "people" if len({each.person for each in members}) > 1 else "examples",
            "accidents_an_hour": round(rate, 2),
            "fires_on_own_motion": own_count,
        }

    def share(made: str, fired: str) -> float:
        return float(np.mean([fired in names for names in heard[made]]))

    confused = [[a, b] for a, b in combinations(model.names, 2) if max(share(a, b), share(b, a)) >= _CONFUSED_SHARE]
    findings = {
        "gestures": gestures,
        "confused": confused,
        "hushed": sorted(model.hushed - set(model.names)),
        "unused": teaching.unused[:_MOST_UNUSED],
    }
    return _verdict(teaching, old, gestures, seed), findings


def describe(findings: dict[str, Any]) -> Iterator[str]:
    for name, facts in findings["gestures"].items():
        caught = f"caught {facts['caught']} of {facts['examples']} with {facts['left_out']} left out in turn"
        rate = facts["accidents_an_hour"]
        seldom = rate < ACCIDENTS_AN_HOUR  # too few were counted to say more
        often = "at most once in ten waking hours" if seldom else f"about once in {1 / rate:.2g} waking hours"
        yield f"{name}: {caught if facts['examples'] else 'kept as it was'}. Expect it by accident {often}."
        if rate > _OFTEN_AN_HOUR:
            yield f"  {name} is much like everyday motion. A larger, quicker or doubled movement would be safer."
        elif facts["examples"] and facts["caught"] < _POOR_SHARE * facts["examples"]:
            yield f"  Record more of {name}, or make it larger or quicker: it varies, or is like everyday motion."
        if count := facts["fires_on_own_motion"]:
            yield f"  It fires {count} times outside its labels in these recordings. `companion replay` shows where."
    for one, other in findings["confused"]:
        yield f"It cannot tell {one} from {other}. Change one of them."
    for name in findings["hushed"]:
        yield f"These gestures set off the built-in {name}, so a watch with this model does not report that one."
    for reason in findings["unused"]:
        yield f"Not used: {reason}."


def fired_by(model: GestureModel, frames: Frames) -> list[str]:
    rest = np.repeat(frames[-1:], 6, axis=0)  # a match waits a little for a better one
    return [model.names[number] for number in match_frames(model.to_table(), np.vstack([frames, rest]))[:, 1]]


def _heard(teaching: Teaching, pool: Executor) -> dict[str, list[list[str]]]:
    """For each gesture, the names that each of its examples sets off. A kept one's templates stand for its examples."""
    model = teaching.model
    heard: dict[str, list[list[str]]] = {name: [] for name in model.names}
    kept = [each for each in model.templates if each.name not in teaching.examples]
    for template in kept:
        heard[template.name].append(fired_by(model, template.frames))
    folds = {name: _folds(members) for name, members in teaching.examples.items()}

    def model_without(fold: int) -> GestureModel:
        templates = list(kept)
        taught = [each for name in folds for each in teaching.examples[name] if folds[name][each] != fold]
        for name in teaching.examples:
            ways, _ = teaching.ways_from(name, taught)
            rehearsed = max(each.limit for each in model.templates if each.name == name)
            templates += [with_limit(way.template, min(way.template.limit, rehearsed)) for way in ways]
        return GestureModel(tuple(templates))

    for fold, without in enumerate(pool.map(model_without, range(_FOLDS))):
        for name, members in teaching.examples.items():
            heard[name] += [fired_by(without, each.views[0]) for each in members if folds[name][each] == fold]
    return heard


def _folds(examples: list[Example]) -> dict[Example, int]:
    people = Counter(each.person for each in examples)
    if len(people) == 1:
        return {each: number % _FOLDS for number, each in enumerate(examples)}
    fold_of = deal_folds(dict.fromkeys(people), _FOLDS)
    return {each: fold_of[each.person] for each in examples}


def _verdict(teaching: Teaching, old: GestureModel | None, gestures: dict[str, dict[str, Any]], seed: int) -> Verdict:
    added = [name for name in teaching.examples if not old or name not in old.names]
    again = [name for name in teaching.examples if name not in added]
    sentences, gains = [], []
    if added:
        caught, tried = (sum(gestures[name][fact] for name in added) for fact in ("caught", "examples"))
        sentences.append(f"It adds {', '.join(added)}, and caught {caught} of {tried} examples that it had not seen.")
        gains.append(caught / tried if 2 * caught >= tried else 0)
    if old and again:
        examples = [each for name in again for each in teaching.examples[name]]
        before = sum(each.name in fired_by(old, each.views[0]) for each in examples)
        now = sum(gestures[name]["caught"] for name in again)
        old_accidents = count_accidents(old, teaching.own, set(), seed)
        rate_before = sum(old_accidents[name][0] for name in again)
        rate_now = sum(gestures[name]["accidents_an_hour"] for name in again)
        sentences.append(
            f"Of {len(examples)} examples of {', '.join(again)} it caught {now} unseen, and the old model {before}."
            f" Accidents an hour: {rate_now:.2f}, from {rate_before:.2f}."
        )
        # The old model may have learnt from these very examples, which is worth about one in seven.
        gains += [(now - before) / len(examples) if now >= before else min((now - before) / len(examples) + 0.15, 0)]
        gains += [(rate_before - rate_now) / 5]
    return Verdict.of_gains(" ".join(sentences), *gains, margin=0.04)
