import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from symcorr.models.features import Feature, encode, features_of
from symcorr.models.forest.arrays import Forest, Tree
from symcorr.models.forest.growing import GrownForest

# If x ≤ 1: 10. Otherwise 30 for bare pipe and 20 for the rest.
FEATURES = (Feature("x"), Feature("coating", "bare"))
TREE = Tree(
    feature=np.int32([0, -1, 1, -1, -1]),
    left=np.int32([1, -1, 3, -1, -1]),
    right=np.int32([2, -1, 4, -1, -1]),
    threshold=np.float64([1, 0, 0.5, 0, 0]),
    value=np.float64([17.5, 10, 25, 20, 30]),
    weight=np.int32([4, 2, 2, 1, 1]),
)
ROWS = pd.DataFrame({"coating": ["bare", "tar", "bare"], "x": [1.0, 2.0, 2.0]})


@pytest.fixture(scope="module")
def grown():
    random = np.random.default_rng(0)
    frame = pd.DataFrame(random.normal(size=(80, 3)), columns=["a", "b", "c"])
    frame["coating"] = pd.Categorical(random.choice(["bare", "tar", "epoxy"], 80))
    y = frame.a * frame.b + (frame.coating == "bare")
    features = features_of(frame)
    trees = GrownForest(encode(frame, features), y.to_numpy(), 0, n_estimators=20).trees()
    return Forest(features, trees), frame


def test_rows_follow_the_splits_by_column_name():
    assert Forest(FEATURES, (TREE,)).predict(ROWS).tolist() == [10, 20, 30]


@pytest.mark.parametrize("with_background", [False, True])
def test_shap_reads_the_same_forest(grown, with_background):
    import shap

    forest, frame = grown
    assert forest.columns == ("a", "b", "c", "coating", "coating", "coating")
    matrix = forest.matrix(frame)
    explainer = shap.TreeExplainer(forest.for_shap(), matrix if with_background else None)
    total = explainer.expected_value + explainer.shap_values(matrix).sum(axis=1)
    assert total == pytest.approx(forest.predict(frame), abs=1e-6)


@pytest.mark.parametrize(
    ("changes", "message"),
    [
        ({"left": [1, -1, 0, -1, -1]}, "leads backwards"),
        ({"left": [1, -1, 2, -1, -1]}, "leads backwards"),
        ({"right": [2, -1, 5, -1, -1]}, "points to a node that it does not have"),
        ({"right": [2, -1, -1, -1, -1]}, "points to a node that it does not have"),
        ({"right": [2, -1, 3, -1, -1]}, "no parent, or with two"),
        ({"feature": [0, -1, 2, -1, -1]}, "an input that the model does not have"),
        ({"feature": [-1, -1, 1, -1, -1]}, "an input that the model does not have"),
        ({"value": [0, float("nan"), 0, 0, 0]}, "not finite"),
        ({"value": [1.0]}, "unequal length"),
        ({"weight": [4, 0, 2, 1, 1]}, "no row reached"),
    ],
)
def test_damaged_arrays_are_refused(changes, message):
    ((name, values),) = changes.items()
    with pytest.raises(ValueError, match=f"tree 2 .*{message}"):
        Forest(
            FEATURES, (TREE, TREE._replace(**{name: np.array(values, getattr(TREE, name).dtype)}))
        )


def test_indices_must_be_whole_numbers():
    with pytest.raises(ValueError, match="wrong type"):
        Forest(FEATURES, (TREE._replace(left=TREE.left.astype(float)),))


def test_a_forest_without_trees_is_refused():
    with pytest.raises(ValueError, match="no trees"):
        Forest(FEATURES, ())


@settings(max_examples=150)
@given(st.sampled_from(["feature", "left", "right"]), st.integers(0, 4), st.integers(-3, 7))
def test_any_changed_index_is_refused_or_still_leads_to_a_leaf(name, node, index):
    array = getattr(TREE, name).copy()
    array[node] = index
    try:
        forest = Forest(FEATURES, (TREE._replace(**{name: array}),))
    except ValueError:
        assert index != getattr(TREE, name)[node]
    else:
        assert set(forest.predict(ROWS)) <= {10, 20, 30}
