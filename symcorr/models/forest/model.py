"""A random forest for a measured number: no formula, but a yardstick for one."""

from dataclasses import dataclass
from typing import Any, ClassVar

import numpy as np
import pandas as pd

from symcorr.models.fitting import fit
from symcorr.models.forest.arrays import Forest
from symcorr.models.forest.estimator import ForestRegressor
from symcorr.models.loss import from_scale
from symcorr.models.model import Regression
from symcorr.models.options import Data, Options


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
    _method: ClassVar[str] = "A random forest"

    def __post_init__(self) -> None:
        super().__post_init__()
        self.forest.check_reads([self.offered[name] for name in self.used])

    @property
    def size(self) -> int:
        """The nodes of all the trees."""
        return sum(len(tree.value) for tree in self.forest.trees)

    def description(self) -> list[str]:
        target = f"ln({self.target})" if self.loss == "log" else self.target
        return [
            f"{self._method} of {len(self.forest.trees)} trees for {target}.",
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
