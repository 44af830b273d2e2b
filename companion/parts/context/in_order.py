"""Folds for data of one wearer, where what is near in time is alike and has to stay on one side."""

from collections.abc import Iterator, Sequence

_MOST_UNCUT = 0.6  # of a label's time


def deal_in_order(lengths: Sequence[float], folds: int) -> Iterator[tuple[int, float, float, int]]:
    """Deals one label's stretches, of these lengths, so that each fold is one period.

    Yields a stretch's number, the start and end of a piece of it, and the piece's fold. A stretch stays whole unless
    it is most of the label.
    """
    total, done = sum(lengths), 0.0
    for number, length in enumerate(lengths):
        if length > _MOST_UNCUT * total:
            yield from ((number, length * fold / folds, length * (fold + 1) / folds, fold) for fold in range(folds))
        else:
            yield number, 0, length, min(int(folds * (done + length / 2) / total), folds - 1)
        done += length
