"""The estimator under `fit_forest`."""

from typing import Any, Self

import numpy as np
from numpy.typing import ArrayLike
from sklearn.base import RegressorMixin

from symcorr.models.estimator import TableEstimator
from symcorr.models.features import encode, features_of
from symcorr.models.forest.arrays import Forest, Tree
from symcorr.models.forest.growing import GrownForest
from symcorr.models.loss import choose_loss, from_scale, to_scale, usable


class ForestRegressor(RegressorMixin, TableEstimator):
    """A random forest on numbers and categories, in logs where the scatter calls for them.

    Parameters
    ----------
    loss : {"auto", "squared", "log", "huber"}, default "auto"
        Under ``"huber"`` the trees split on absolute error and their leaves hold medians.
    n_estimators : int, default 200
    random_state : int, RandomState or None, default 0

    Attributes
    ----------
    forest_ : Forest
        The trees. They predict ``ln y`` if ``loss_`` is ``"log"``.
    loss_ : str
    """

    def __init__(self, loss: str = "auto", n_estimators: int = 200, random_state: Any = 0) -> None:
        self.loss = loss
        self.n_estimators = n_estimators
        self.random_state = random_state

    def fit(self, X: ArrayLike, y: ArrayLike, groups: ArrayLike | None = None) -> Self:
        """Grow the forest. ``groups`` is accepted as by every estimator here, and not used."""
        frame, measured = self._training_rows(X, y, groups)
        features = features_of(frame)
        matrix, target = encode(frame, features), measured.to_numpy()
        self.loss_ = choose_loss(self.loss, frame, target)
        rows = usable(target, self.loss_)
        trees = self._grow(matrix[rows], to_scale(target[rows], self.loss_))
        self.forest_ = Forest(features, trees)
        return self

    def predict(self, X: ArrayLike) -> np.ndarray:
        """Predict the target, in its own unit."""
        frame = self._read(X)
        return from_scale(self.forest_.predict(frame), self.loss_)

    def _grow(self, matrix: np.ndarray, target: np.ndarray) -> tuple[Tree, ...]:
        """Trees whose mean predicts a target that is on the scale of the loss."""
        return GrownForest(
            matrix,
            target,
            self.random_state,
            n_estimators=self.n_estimators,
            criterion="absolute_error" if self.loss_ == "huber" else "squared_error",
            min_samples_leaf=2,
            max_features=0.5,
        ).trees()
