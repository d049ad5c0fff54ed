"""A random forest for a measured number: no formula, but a yardstick for one."""

from dataclasses import dataclass
from typing import Any, ClassVar, Self

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike
from sklearn.base import RegressorMixin
from sklearn.utils.validation import check_X_y

from symcorr.models.estimator import TableEstimator
from symcorr.models.fitting import fit
from symcorr.models.forest.arrays import Forest, encode, features_of
from symcorr.models.forest.growing import GrownForest
from symcorr.models.loss import choose_loss, from_scale, to_scale, usable
from symcorr.models.model import Regression
from symcorr.models.options import Data, Options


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
        frame = self._learn_columns(X)
        features = features_of(frame)
        matrix, target = check_X_y(encode(frame, features), y, y_numeric=True, estimator=self)
        self.loss_ = choose_loss(self.loss, frame, target)
        rows = usable(target, self.loss_)
        grown = GrownForest(
            matrix[rows],
            to_scale(target[rows], self.loss_),
            self.random_state,
            n_estimators=self.n_estimators,
            criterion="absolute_error" if self.loss_ == "huber" else "squared_error",
            min_samples_leaf=2,
            max_features=0.5,
        )
        self.forest_ = Forest(features, grown.trees())
        return self

    def predict(self, X: ArrayLike) -> np.ndarray:
        """Predict the target, in its own unit."""
        frame = self._read(X)
        return from_scale(self.forest_.predict(frame), self.loss_)


@dataclass(kw_only=True, eq=False, repr=False)
class ForestModel(Regression):
    """What `fit_forest` returns.

    Attributes
    ----------
    forest
        The trees, as plain arrays. They predict ``ln y`` if ``loss`` is ``"log"``.
    """

    forest: Forest

    kind: ClassVar[str] = "forest"

    def __post_init__(self) -> None:
        super().__post_init__()
        self.forest.check_reads([self.offered[name] for name in self.used])

    def description(self) -> list[str]:
        target = f"ln({self.target})" if self.loss == "log" else self.target
        return [
            f"A random forest of {len(self.forest.trees)} trees for {target}.",
            "It has no formula, and its predictions stay flat beyond the ranges below.",
        ]

    def _compute(self, features: pd.DataFrame) -> np.ndarray:
        return from_scale(self.forest.predict(features), self.loss)


def fit_forest(data: Data, target: str | None = None, **keywords: Any) -> ForestModel:
    """Fit a random forest to a table, with the same validation and intervals as a formula.

    Parameters
    ----------
    data : DataFrame or path
    target : str, optional
        The column to predict. By default, the one that is a corrosion outcome.
    **keywords
        Those of every ``fit_*`` function; see `~symcorr.models.options.Options`.

    Returns
    -------
    ForestModel
    """
    options = Options.of(keywords)
    result = fit(options.understand(data, target), ForestRegressor(), options)
    return ForestModel(**result.fields("fit_forest"), forest=result.estimator.forest_)
