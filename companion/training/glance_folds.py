"""Cross-validation of the glance trainer, by person or by data set."""

from collections.abc import Callable, Sequence

from companion.errors import CompanionError
from companion.people import deal_folds, person_of, set_of
from companion.recordings.recording import Recording
from companion.training.glance import GlanceLearner
from companion.training.learner import check_people


def assign_folds(recordings: Sequence[Recording], folds: int) -> dict[str, int]:
    """Each person's fold. Every fold has some of the people who looked, and its share of each set."""
    check_people(recordings)
    lookers = {person_of(each) for each in recordings if each.looks}
    if len(lookers) < 2:
        raise CompanionError("Cross-validation needs labelled looks from two people or more. Record another person.")
    looked = {person_of(each): person_of(each) in lookers for each in recordings}
    return deal_folds(looked, min(folds, len(lookers)))


def assign_sets(recordings: Sequence[Recording]) -> dict[str, int]:
    """A fold for each set without looks, which is left out whole. The people who looked are dealt among those folds."""
    with_looks = {set_of(each) for each in recordings if each.looks}
    background = sorted({set_of(each) for each in recordings} - with_looks)
    if len(background) < 2:
        raise CompanionError(
            "Leaving out whole sets needs two or more public sets without looks. For your own recordings, use --folds."
        )
    fold_of = assign_folds([each for each in recordings if set_of(each) in with_looks], len(background))
    return fold_of | {
        person_of(each): background.index(set_of(each)) for each in recordings if set_of(each) in background
    }


def train_folds(
    recordings: Sequence[Recording],
    fold_of: dict[str, int],
    from_scratch: bool = False,
    seed: int = 0,
    on_step: Callable[[str], None] = lambda _: None,
) -> Callable[[Recording], bytes]:
    """For `Comparison`: a function that gives each recording the table that was trained without its person."""
    return GlanceLearner(from_scratch=from_scratch, seed=seed, on_step=on_step).fit_folds(recordings, fold_of)
