"""Gradient-boosted trees, kept as plain arrays like a forest."""

from dataclasses import dataclass
from typing import ClassVar, Self

import numpy as np
from numpy.typing import ArrayLike
from sklearn.ensemble import GradientBoostingRegressor
from sklearn.preprocessing import StandardScaler

from symcorr.models.fitting import fit
from symcorr.models.forest.arrays import LEAF, Forest, Tree, encode, features_of
from symcorr.models.forest.model import ForestModel, ForestRegressor
from symcorr.models.loss import choose_loss, to_scale, usable
from symcorr.models.options import Options
from symcorr.table.problem import Problem

_LEARNING_RATE = 0.05


class _BoostingRegressor(ForestRegressor):
    """Inputs and target are standardised, since scikit-learn overlooks very small differences."""

    def fit(self, X: ArrayLike, y: ArrayLike, groups: ArrayLike | None = None) -> Self:
        frame = self._learn_columns(X)
        features = features_of(frame)
        self.loss_ = choose_loss(self.loss, frame, y)
        rows = usable(y, self.loss_)
        scaler, target = StandardScaler(), to_scale(y, self.loss_)[rows]
        centre, spread = np.median(target), target.std() or 1.0
        boosted = GradientBoostingRegressor(
            loss="huber" if self.loss_ == "huber" else "squared_error",
            n_estimators=self.n_estimators,
            learning_rate=_LEARNING_RATE,
            subsample=0.7,
            min_samples_leaf=2,
            init="zero",
            random_state=self.random_state,
        ).fit(scaler.fit_transform(encode(frame, features)[rows]), (target - centre) / spread)
        # A forest takes the mean of its trees, where boosting takes their sum.
        gain = spread * _LEARNING_RATE * self.n_estimators
        trees = []
        for tree in (estimator.tree_ for estimator in boosted.estimators_[:, 0]):
            feature = np.where(tree.children_left == LEAF, LEAF, tree.feature)
            trees.append(
                Tree.of(
                    feature=feature,
                    left=tree.children_left,
                    right=tree.children_right,
                    threshold=scaler.mean_[feature] + scaler.scale_[feature] * tree.threshold,
                    value=centre + gain * tree.value[:, 0, 0],
                    weight=tree.weighted_n_node_samples,
                )
            )
        self.forest_ = Forest(features, tuple(trees))
        return self


@dataclass(kw_only=True, eq=False, repr=False)
class BoostingModel(ForestModel):
    """The gradient boosting of `~symcorr.compare`."""

    kind: ClassVar[str] = "boosting"

    def description(self) -> list[str]:
        what, *limits = super().description()
        return [what.replace("A random forest", "Gradient boosting", 1), *limits]


def fit_boosting(problem: Problem, options: Options) -> BoostingModel:
    """Small trees, each fitted to what those before it left over."""
    result = fit(problem, _BoostingRegressor(), options)
    fields = result.fields("compare", models=["boosting"])
    return BoostingModel(**fields, forest=result.estimator.forest_)
