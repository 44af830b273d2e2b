"""`train context`: the shipped model with the wearer's own contexts, judged against the one that it would replace."""

import warnings
from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import replace
from itertools import product

import numpy as np

from companion.errors import CompanionError
from companion.evaluation.context.scoring import SETTLE_S, total
from companion.evaluation.overlap import sources
from companion.models import Model, load_model
from companion.parts.context.follow import follow
from companion.parts.context.names import context_of, labelled_spans
from companion.parts.context.table import MAX_PRIORITY, ContextModel
from companion.recordings.recording import Recording, Span
from companion.training.context import examples as make
from companion.training.context.examples import Examples, Stretch
from companion.training.context.personal import extend, load_rehearsal
from shared_spec.frame import RATE_HZ
from shared_spec.model_file import CONTEXT

LEAST_S = 30

_LEFT_OUT_ONE_IN = 4
_JUDGED_AFTER_S = SETTLE_S / 4  # what is left out starts cold, not after another activity
_NOTABLE_LOSS = 0.1
_NOTABLE_DIFFERENCE = 0.01


def train_context(
    recordings: Sequence[Recording],
    current: Model | None = None,
    seed: int = 0,
    spectral: bool = False,
    priorities: Mapping[str, int] | None = None,
    needs: Mapping[str, tuple[str, ...]] | None = None,
) -> Model:
    """Start from the shipped model. The notes compare the result with `current` (default: shipped).

    That is judged on the last quarter of each labelled span, by a model trained on the rest. The model returned is
    then trained on everything, and keeps the priorities and needs that `current` gives its contexts.
    """
    shipped_table = load_model().tables[CONTEXT]
    old_table = current.tables.get(CONTEXT, shipped_table) if current else shipped_table
    base, old, rehearsal = ContextModel.from_table(shipped_table), ContextModel.from_table(old_table), load_rehearsal()
    own = _own_stretches(recordings, base.names)
    names = list(dict.fromkeys(base.names + [stretch.label for stretch in own]))
    check_rules(names, priorities or {}, needs or {})

    def fit(stretches: Sequence[Stretch]) -> bytes:
        model = extend(base, rehearsal, stretches, spectral, seed)
        model = with_rules(model, {c.name: c.priority for c in old.contexts}, {c.name: c.needs for c in old.contexts})
        model = with_rules(model, priorities or {}, needs or {})
        typical = [rehearsal, *(make.examples([each], np.random.default_rng(0), spectral) for each in stretches)]
        return model.to_table(Examples.join(typical).features[:, model.features])

    training, left_out = _leave_out(own)
    old_right, new_right = (
        total(left_out, [follow(each, table) for each in left_out], _JUDGED_AFTER_S).accuracy
        for table in (old_table, fit(training))
    )
    table = fit(own)
    comparison = (
        f"On motion left out of training, the new model is right {new_right:.0%} of the time; "
        f"the old one {old_right:.0%}."
    )
    if lost := [name for name in old.names if name not in names]:
        comparison += f" It lacks {', '.join(lost)}, of which there is no recording."
    notes = {
        "trained_on": sources(recordings),
        "old": round(old_right, 4),
        "new": round(new_right, 4),
        "comparison": comparison,
        "better": new_right > old_right + _NOTABLE_DIFFERENCE and not lost,
        "worse": new_right < old_right - _NOTABLE_DIFFERENCE or bool(lost),
    }
    _warn_of_overlaps(base, ContextModel.from_table(table), {stretch.label for stretch in own}, rehearsal)
    return Model({CONTEXT: table}, {"context": notes})


def check_rules(names: Sequence[str], priorities: Mapping[str, int], needs: Mapping[str, tuple[str, ...]]) -> None:
    for name in (*priorities, *needs):
        if name not in names:
            raise CompanionError(f"The model has no context called {name!r}. Choose from: {', '.join(names)}.")
    if not all(0 <= priority <= MAX_PRIORITY for priority in priorities.values()):
        raise CompanionError(f"A priority is a whole number from 0 to {MAX_PRIORITY}, as in --priority cycling=1.")


def with_rules(
    model: ContextModel, priorities: Mapping[str, int], needs: Mapping[str, tuple[str, ...]]
) -> ContextModel:
    contexts = [
        replace(each, priority=priorities.get(each.name, each.priority), needs=needs.get(each.name, each.needs))
        for each in model.contexts
    ]
    return replace(model, contexts=contexts)


def _own_stretches(recordings: Sequence[Recording], known: Sequence[str]) -> list[Stretch]:
    """Labels that differ only in case are one context."""
    spellings = {name.casefold(): name for name in known}
    own, seconds = [], Counter[str]()
    for recording in recordings:
        spans = [replace(span, name=context_of(span.name)) for span in labelled_spans(recording)]
        spans = [replace(span, name=spellings.setdefault(span.name.casefold(), span.name)) for span in spans]
        own += make.stretches(replace(recording, gyro=None, contexts=spans))
        seconds.update(dict.fromkeys((span.name for span in spans), 0))
    if not seconds:
        raise CompanionError("No recording has a context label. Make one with `companion record --context NAME`.")
    for stretch in own:
        seconds[stretch.label] += len(stretch.accel_mg) // RATE_HZ
    if short := [f"{name} has {found} s" for name, found in seconds.items() if found < LEAST_S]:
        raise CompanionError(
            f"Each context needs {LEAST_S} s of motion, in stretches of over 5 s, and {', '.join(short)}. "
            "Record more with `companion record --context NAME`; three minutes is a good start."
        )
    return own


def _leave_out(own: Sequence[Stretch]) -> tuple[list[Stretch], list[Recording]]:
    """Each context's stretches are joined, in order, before the last quarter is cut off."""
    training, left_out = [], []
    for label in dict.fromkeys(stretch.label for stretch in own):
        motion = np.concatenate([stretch.accel_mg for stretch in own if stretch.label == label])
        cut = len(motion) - len(motion) // _LEFT_OUT_ONE_IN
        training.append(Stretch(((0, label),), motion[:cut]))
        left_out.append(Recording(label, motion[cut:], contexts=[Span(label, 0, (len(motion) - cut) / RATE_HZ)]))
    return training, left_out


def _warn_of_overlaps(base: ContextModel, model: ContextModel, taught: set[str], rehearsal: Examples) -> None:
    before, after = (
        np.array(each.names)[each.activations(rehearsal.features[:, each.features])[-1].argmax(1)]
        for each in (base, model)
    )
    for taker, name in product(sorted(taught), base.names):
        if taker != name and (share := np.mean(after[before == name] == taker)) > _NOTABLE_LOSS:
            warnings.warn(
                f"{taker} moves much like {name}, and takes {share:.0%} of other people's {name}. "
                f"Record your own {name} too, so that the model can learn the difference.",
                stacklevel=2,
            )
