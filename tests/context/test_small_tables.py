import numpy as np
import pytest
from sklearn.discriminant_analysis import LinearDiscriminantAnalysis

from companion.evaluation.context.scoring import score_rows
from companion.parts.context.rows import Rows, inputs_of
from companion.training.context.rows import fit_rows


def rows_of(values, labels, people=None):
    return Rows([f"c{at}" for at in range(values.shape[1])], values, np.array(labels).astype(str), people)


def table_from(rows, **options):
    model = fit_rows(rows, **options)
    return model.to_table(inputs_of(model, rows))


def drifting(count, seed):
    """The contexts differ in a small gap between columns that drift together."""
    rng, labels = np.random.default_rng(seed), np.arange(count) % 3
    values = rng.normal(size=(count, 4)) + 6 * rng.normal(size=(count, 1))
    return rows_of(values + labels[:, None] * [2.5, -2.5, 0, 0], labels)


def crossed(count, seed):
    values = np.random.default_rng(seed).normal(size=(count, 3))
    return rows_of(values, values[:, 0] * values[:, 1] > 0)


def test_a_small_linear_table_does_as_well_as_a_discriminant():
    training, fresh = drifting(150, 0), drifting(2000, 1)
    reference = LinearDiscriminantAnalysis(solver="lsqr", shrinkage="auto").fit(training.values, training.labels)
    accuracy = score_rows(table_from(training), fresh).accuracy
    assert accuracy > reference.score(fresh.values, fresh.labels) - 0.02
    assert accuracy > score_rows(table_from(training, hidden=[16]), fresh).accuracy


def test_a_small_table_that_no_line_divides_is_still_learned():
    assert score_rows(table_from(crossed(200, 0)), crossed(1000, 1)).accuracy > 0.88


@pytest.mark.parametrize(("count", "table_rows"), [(1000, 0), (800, 1000)])
def test_a_large_table_and_its_folds_train_on_their_own_rows(count, table_rows):
    rows = drifting(count, 0)
    assert table_from(rows, table_rows=table_rows) == table_from(rows, hidden=[16])


@pytest.mark.parametrize("people", [None, np.array(list("pppq")), np.array(list("ppqq"))])
def test_four_rows_with_no_spread_within_a_context_are_enough(people):
    rows = rows_of(np.array([[0.0], [0], [1], [1]]), list("aabb"), people)
    assert score_rows(table_from(rows), rows).accuracy == 1
