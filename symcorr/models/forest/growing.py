"""Growing a random forest with scikit-learn, and measuring what it relies on.

One regression forest serves for yes-or-no outcomes too: on 0 and 1, squared error ranks splits
exactly as Gini impurity does, and a leaf's mean is its share of ones.

Trees are grown on ranks and on a target scaled to 0–1. scikit-learn treats inputs closer than 1e-7
as equal and tiny variances as none, so the raw numbers would let a unit change the model.
"""

from typing import Any

import numpy as np
from sklearn.ensemble import RandomForestRegressor
from sklearn.tree import DecisionTreeRegressor

from symcorr.models.forest.arrays import LEAF, Tree

# These bound the work and the size of each tree. Tables under 1,000 rows never meet them.
_MOST_DRAWS = 20_000
_MOST_LEAVES = 1_000
_MOST_OUT_OF_BAG = 1_000


class GrownForest:
    """A random forest with the rows that it was grown on.

    Parameters
    ----------
    matrix, y : ndarray
        The features and the target.
    random_state : int, RandomState or None
    **settings
        Passed to :class:`~sklearn.ensemble.RandomForestRegressor`.
    """

    def __init__(
        self, matrix: np.ndarray, y: np.ndarray, random_state: Any, **settings: Any
    ) -> None:
        self._random = np.random.default_rng(random_state)
        self._values, ranks = zip(
            *(np.unique(column, return_inverse=True) for column in matrix.T), strict=True
        )
        self._ranks = np.column_stack(ranks).astype(np.float32)
        # Scaled by the range, 0 and 1 stay exactly so, and probabilities never pass them.
        self._low, self._span = y.min(), np.ptp(y) or 1.0
        self._y = (y - self._low) / self._span
        self._forest = RandomForestRegressor(
            max_samples=min(len(y), _MOST_DRAWS),
            max_leaf_nodes=_MOST_LEAVES if len(y) > _MOST_LEAVES else None,
            random_state=self._random.integers(2**31),
            **settings,
        ).fit(self._ranks, self._y)

    def trees(self) -> tuple[Tree, ...]:
        """The trees, in the units of the features and the target."""
        # A cut lies midway between two neighbouring values, so rounding moves no row across it.
        cuts = [np.append(values[:-1] / 2 + values[1:] / 2, 0) for values in self._values]
        starts, joined = np.cumsum([0, *map(len, cuts)]), np.concatenate(cuts)

        def in_units(tree: Tree) -> Tree:
            cut = np.where(tree.left == LEAF, -1, starts[tree.feature] + tree.threshold.astype(int))
            return tree._replace(threshold=joined[cut], value=self._low + self._span * tree.value)

        return tuple(in_units(Tree.of(fitted)) for fitted in self._forest.estimators_)

    def out_of_bag_importance(self) -> np.ndarray:
        """How far shuffling each feature raises a tree's squared error on rows it never saw."""
        rises = map(self._rises, self._forest.estimators_, self._forest.estimators_samples_)
        return np.mean(list(rises), axis=0) * self._span**2

    def _rises(self, tree: DecisionTreeRegressor, drawn: np.ndarray) -> np.ndarray:
        rises = np.zeros(self._ranks.shape[1])
        unseen = np.flatnonzero(np.bincount(drawn, minlength=len(self._y)) == 0)
        if not len(unseen):
            return rises
        rows = self._random.permutation(unseen)[:_MOST_OUT_OF_BAG]
        ranks, y = self._ranks[rows], self._y[rows]

        def error() -> float:
            return np.mean((tree.tree_.predict(ranks)[:, 0] - y) ** 2)

        intact = error()
        # Shuffling a feature that this tree never splits on changes nothing, so it is skipped.
        for feature in np.unique(tree.tree_.feature[tree.tree_.children_left != LEAF]):
            original = ranks[:, feature].copy()
            self._random.shuffle(ranks[:, feature])
            rises[feature] = error() - intact
            ranks[:, feature] = original
        return rises
