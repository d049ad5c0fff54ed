"""Gradient-boosted trees, kept as plain arrays like a forest."""

from dataclasses import dataclass
from typing import ClassVar

import numpy as np
from sklearn.ensemble import GradientBoostingRegressor
from sklearn.preprocessing import StandardScaler

from symcorr.models.fitting import fit
from symcorr.models.forest.arrays import Tree
from symcorr.models.forest.estimator import ForestRegressor
from symcorr.models.forest.model import ForestModel
from symcorr.models.options import Options
from symcorr.table.problem import Problem

_LEARNING_RATE = 0.05


class _BoostingRegressor(ForestRegressor):
    """Inputs and target are standardised, since scikit-learn overlooks very small differences."""

    def _grow(self, matrix: np.ndarray, target: np.ndarray) -> tuple[Tree, ...]:
        scaler = StandardScaler()
        centre, spread = np.median(target), target.std() or 1.0
        boosted = GradientBoostingRegressor(
            loss="huber" if self.loss_ == "huber" else "squared_error",
            n_estimators=self.n_estimators,
            learning_rate=_LEARNING_RATE,
            subsample=0.7,
            min_samples_leaf=2,
            init="zero",
            random_state=self.random_state,
        ).fit(scaler.fit_transform(matrix), (target - centre) / spread)
        # A forest takes the mean of its trees, where boosting takes their sum.
        gain = spread * _LEARNING_RATE * self.n_estimators
        return tuple(
            tree._replace(
                threshold=scaler.mean_[tree.feature] + scaler.scale_[tree.feature] * tree.threshold,
                value=centre + gain * tree.value,
            )
            for tree in map(Tree.of, boosted.estimators_[:, 0])
        )


@dataclass(kw_only=True, eq=False, repr=False)
class BoostingModel(ForestModel):
    """The gradient boosting of `~symcorr.compare`."""

    kind: ClassVar[str] = "boosting"
    _method: ClassVar[str] = "Gradient boosting"


def fit_boosting(problem: Problem, options: Options) -> BoostingModel:
    """Small trees, each fitted to what those before it left over."""
    result = fit(problem, _BoostingRegressor(), options)
    fields = result.fields("compare", models=["boosting"])
    return BoostingModel(**fields, forest=result.estimator.forest_)
