"""Sensing is personal, so several people are trained or evaluated apart, and in parallel."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import TypeVar

from joblib import Parallel, cpu_count, delayed

from companion.evaluation.sensing import Evaluation, evaluate_person
from companion.files import file_name
from companion.models import Model
from companion.people import person_of
from companion.recordings.sensor_records import Records, by_person, join
from companion.training.sensing import SensingLearner

_Result = TypeVar("_Result")


def plan_models(records: Iterable[Records], out: Path, general: bool) -> list[tuple[Path, Records]]:
    """Each model's file and records. With several people, each adds their name to `out`."""
    people = by_person(records)
    if general:
        people = [replace(join(people), person="everyone")]
    if len(people) == 1:
        return [(out, people[0])]
    names = [each.title for each in people]
    if len(set(names)) < len(names):
        names = list(map(person_of, people))
    return [(out.with_stem(f"{out.stem}-{file_name(name)}"), each) for name, each in zip(names, people, strict=True)]


def train_each(people: Sequence[Records], seed: int, general: bool) -> Iterator[Model]:
    return _in_parallel(SensingLearner(seed=seed, from_scratch=general).train_records, people)


def evaluate_each(people: Sequence[Records], seed: int) -> Iterator[Evaluation]:
    return _in_parallel(partial(evaluate_person, fit=SensingLearner(seed=seed, from_scratch=True).fit_records), people)


def _in_parallel(job: Callable[[Records], _Result], people: Sequence[Records]) -> Iterator[_Result]:
    yield from Parallel(min(len(people), cpu_count()), return_as="generator")(map(delayed(job), people))
