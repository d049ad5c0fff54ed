import numpy as np
import pytest
from sklearn.tree import DecisionTreeRegressor

from symcorr.models.forest.arrays import Tree
from symcorr.models.forest.kernel import add_leaves

# Whole numbers are cut at halves, which scikit-learn's float32 holds exactly.
X = np.random.default_rng(0).integers(-6, 7, (200, 3)).astype(float)


@pytest.mark.parametrize("y", [X[:, 0] * X[:, 1] + np.sin(X[:, 2]), np.full(200, 4.0)])
def test_rows_reach_scikit_learns_leaves_on_a_cut_and_beyond_the_data(y):
    grown = DecisionTreeRegressor(random_state=0).fit(X, y)
    rows = np.random.default_rng(1).integers(-20, 21, (2000, 3)) / 2
    before = np.arange(2000.0)
    total = before.copy()
    add_leaves(Tree.of(grown), rows, total)
    np.testing.assert_array_equal(total, before + grown.predict(rows))


def test_a_cut_tells_apart_values_that_float32_would_not():
    stump = Tree.of(DecisionTreeRegressor().fit([[0], [2]], [10, 20]))
    total = np.zeros(3)
    add_leaves(stump, np.array([[1 - 1e-12], [1], [1 + 1e-12]]), total)
    assert total.tolist() == [10, 10, 20]
