"""Turns a scikit-learn network or forest over the watch's features into a model that the watch runs."""

from typing import Any

import numpy as np
import polars as pl
from numpy.typing import NDArray
from sklearn.ensemble import ExtraTreesClassifier, RandomForestClassifier
from sklearn.exceptions import NotFittedError
from sklearn.neural_network import MLPClassifier
from sklearn.pipeline import Pipeline
from sklearn.tree import DecisionTreeClassifier
from sklearn.utils.validation import check_is_fitted

from companion.errors import CompanionError
from companion.models import Model
from companion.parts.context.follow import decide, separately
from companion.parts.context.names import UNKNOWN
from companion.parts.context.rows import feature_number
from companion.parts.context.table import ContextModel, ContextSpec, Floats, check_names, pack_table
from shared_spec.model_file import CONTEXT
from wristwake.context_table import MAX_TABLE_BYTES
from wristwake.kernels.forest import LEAF, MOST_TREES, SPLIT_BYTES
from wristwake.kernels.network import EVEN_ODDS, FOREST_VERSION, STEPS_PER_LOGIT
from wristwake.kernels.window import ALL_FEATURES

_LEAST_AGREEMENT = 0.97
_HIGHEST_LOGIT = (255 - EVEN_ODDS) / STEPS_PER_LOGIT


def from_sklearn(estimator: Any, inputs: pl.DataFrame) -> Model:
    """`inputs` are the columns of `feature_table` that it was fitted on, with typical rows. Its classes are the names.

    It may be an MLPClassifier with ReLU, a random forest, extra trees or one tree, alone or in a Pipeline after linear
    steps. Raises CompanionError, with the reason, for what the watch cannot run or would decide differently.
    """
    steps, final = (estimator[:-1], estimator[-1]) if isinstance(estimator, Pipeline) else ([], estimator)
    features, values = _checked_inputs(estimator, final, inputs)
    contexts = [ContextSpec(str(name), threshold=0) for name in final.classes_]
    if not 2 <= len(contexts) <= 255 or UNKNOWN in map(str, final.classes_):
        raise CompanionError(f"It needs 2 to 255 classes, and none called {UNKNOWN!r}. Leave out rows with no label.")
    given = inputs if hasattr(estimator, "feature_names_in_") else values
    gains, offsets = _as_linear(steps, given, values)
    if isinstance(final, MLPClassifier):
        table = _network(final, contexts, features, gains, offsets, values).to_table(values)
    else:
        table = _forest_table(getattr(final, "estimators_", [final]), contexts, features, gains, offsets)

    rows = np.zeros((len(values), ALL_FEATURES), np.uint8)
    rows[:, features] = values
    agreement = float(np.mean(final.classes_[decide(table, separately(rows)).choices] == estimator.predict(given)))
    if agreement < _LEAST_AGREEMENT:
        raise CompanionError(
            f"In the watch's bytes it would agree with scikit-learn on only {agreement:.1%} of these rows. "
            "Its classes are too often close to a tie, or its weights too uneven: train it longer, on scaled inputs."
        )
    return Model({CONTEXT: table}, {"context": {"agreement": round(agreement, 4)}})


def _checked_inputs(estimator: Any, final: Any, inputs: pl.DataFrame) -> tuple[tuple[int, ...], Floats]:
    if not isinstance(final, MLPClassifier | RandomForestClassifier | ExtraTreesClassifier | DecisionTreeClassifier):
        raise CompanionError(
            f"The watch cannot run a {type(final).__name__}. "
            "Use an MLPClassifier, RandomForestClassifier, ExtraTreesClassifier or DecisionTreeClassifier."
        )
    try:
        check_is_fitted(final)
    except NotFittedError:
        raise CompanionError("The estimator has not been fitted. Call its fit() first.") from None
    if np.ndim(final.classes_[0]) or (len(final.classes_) > 2 and getattr(final, "out_activation_", "") == "logistic"):
        raise CompanionError("The watch shows one context at a time. Fit it to one column of labels.")
    columns = [str(name) for name in getattr(inputs, "columns", [])]
    features = tuple(number for name in columns if (number := feature_number(name)) is not None)
    fitted_on = list(getattr(estimator, "feature_names_in_", columns))
    if len(features) != len(columns) or fitted_on != columns or len(columns) != estimator.n_features_in_:
        raise CompanionError(
            f"It was fitted on {estimator.n_features_in_} columns. Give those, in their order, as a data frame; "
            "the watch can supply only the feature_N columns of feature_table()."
        )
    values = inputs.to_numpy().astype(float)
    if not len(values) or not np.isin(values, np.arange(256)).all():
        raise CompanionError("The inputs must be rows of feature_table()'s own bytes. Do any scaling in a Pipeline.")
    return features, values


def _as_linear(steps: Any, given: Any, values: Floats) -> tuple[Floats, Floats]:
    """The steps before the classifier, as `values @ gains + offsets`."""
    count = values.shape[1]
    if not len(steps):
        return np.eye(count), np.zeros(count)
    probes = np.vstack([np.zeros(count), np.eye(count)])
    moved = np.asarray(
        steps.transform(probes if given is values else pl.DataFrame(probes, list(given.columns), orient="row"))
    )
    gains, offsets = moved[1:] - moved[0], moved[0]
    if not np.allclose(values @ gains + offsets, np.asarray(steps.transform(given)), rtol=1e-3, atol=1e-3):
        raise CompanionError("The steps before the classifier are not linear. Use a scaler, a selector or PCA.")
    return gains, offsets


def _network(
    network: MLPClassifier,
    contexts: list[ContextSpec],
    features: tuple[int, ...],
    gains: Floats,
    offsets: Floats,
    values: Floats,
) -> ContextModel:
    if network.activation != "relu" and len(network.coefs_) > 1:
        raise CompanionError(f"The watch's hidden layers are ReLU, not {network.activation}. Use activation='relu'.")
    layers = list(zip(network.coefs_, network.intercepts_, strict=True))
    layers[0] = gains @ layers[0][0], layers[0][1] + offsets @ layers[0][0]
    # A softmax heeds only differences, so the outputs are centred, and shrunk until the two best do not both overflow.
    count = len(contexts)
    centring = np.array([[-0.5, 0.5]]) if count == 2 else np.eye(count) - 1 / count
    second_best = np.sort(ContextModel(contexts, layers).activations(values)[-1] @ centring)[:, -2]
    centring = centring / max(np.quantile(second_best, 0.999) / (0.8 * _HIGHEST_LOGIT), 1)
    return ContextModel(contexts, [*layers[:-1], (layers[-1][0] @ centring, layers[-1][1] @ centring)], features)


def _forest_table(
    trees: list[Any], contexts: list[ContextSpec], features: tuple[int, ...], gains: Floats, offsets: Floats
) -> bytes:
    """As kernels/forest.py describes it."""
    check_names([each.name for each in contexts])
    sources = abs(gains).argmax(0)
    scales = gains[sources, np.arange(len(sources))]
    if np.any(np.count_nonzero(gains, 0) != 1) or np.any(scales <= 0):
        raise CompanionError(
            "A tree on the watch tests one feature at a time. Put only a scaler or selector before it."
        )
    leaves = sum(tree.get_n_leaves() for tree in trees)
    too_large = CompanionError(
        f"The forest has {len(trees)} trees and {leaves:,} leaves. The watch holds {MOST_TREES} trees and "
        f"{MAX_TABLE_BYTES:,} bytes, at 8 or more a leaf: try n_estimators=20, max_leaf_nodes=80."
    )
    if len(trees) > MOST_TREES or leaves * 2 * SPLIT_BYTES > MAX_TABLE_BYTES:
        raise too_large
    used = sorted({int(sources[at]) for tree in trees for at in tree.tree_.feature if at >= 0})
    shares = ((np.arange(256) + 0.5) * 2 ** (len(trees) - 1).bit_length() / (256 * len(trees))).clip(0, 0.998)
    odds = shares / (1 - shares)
    body = (
        bytes([len(contexts), len(trees)]) + np.rint(EVEN_ODDS + STEPS_PER_LOGIT * np.log(odds)).astype("u1").tobytes()
    )
    for tree in (each.tree_ for each in trees):
        cuts = np.floor((tree.threshold - offsets[tree.feature.clip(0)]) / scales[tree.feature.clip(0)] + 1e-4)
        nodes = _pack_nodes(tree, np.array(features)[sources[tree.feature.clip(0)]], cuts.clip(0, 255).astype(int))
        if len(body) + len(nodes) > MAX_TABLE_BYTES - 500:
            raise too_large
        body += len(nodes).to_bytes(2, "little") + nodes
    return pack_table(FOREST_VERSION, contexts, [], tuple(features[at] for at in used), 1, body)


def _pack_nodes(tree: Any, features: NDArray[np.int64], cuts: NDArray[np.int64]) -> bytes:
    packed: dict[int, bytes] = {}
    for node in reversed(range(tree.node_count)):  # a node's children come after it
        if tree.children_left[node] < 0:
            votes = np.rint(255 * tree.value[node, 0] / tree.value[node, 0].sum()).astype(int)
            pairs = [byte for number in np.flatnonzero(votes) for byte in (number, votes[number])]
            packed[node] = bytes([LEAF, len(pairs) // 2, *pairs])
        else:
            left, right = packed.pop(tree.children_left[node]), packed.pop(tree.children_right[node])
            packed[node] = bytes([features[node], cuts[node], len(left) & 255, len(left) >> 8 & 255]) + left + right
    return packed[0]
