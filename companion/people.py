"""Who a recording is of, and how people are dealt into folds."""

from collections.abc import Hashable, Mapping
from typing import Protocol


class Attributed(Protocol):
    @property
    def person(self) -> str: ...

    @property
    def dataset(self) -> str: ...


def person_of(data: Attributed) -> str:
    """Unique across sets. Files that name nobody may all be one wearer's, so they are taken as that."""
    return "/".join(filter(None, (data.dataset, data.person))) or "unnamed"


def set_of(data: Attributed) -> str:
    return data.dataset or "recorded"


def deal_folds(kinds: Mapping[str, Hashable], folds: int) -> dict[str, int]:
    """Each person's fold. `kinds` gives each one's kind, such as their data set, and every fold gets its share of each.

    People are dealt in the order of their names, a kind at a time, so the order of the files does not matter.
    """
    piles: dict[Hashable, list[str]] = {}
    for person in sorted(kinds):
        piles.setdefault(kinds[person], []).append(person)
    in_turn = (person for pile in piles.values() for person in pile)
    return {person: number % folds for number, person in enumerate(in_turn)}
