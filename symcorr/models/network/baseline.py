"""What comes before the network: the encoded inputs, and the linear skip that it corrects."""

from dataclasses import dataclass, replace
from typing import Self

import numpy as np
import pandas as pd
from pandas.api.types import is_numeric_dtype
from pydantic import FiniteFloat
from scipy.stats import median_abs_deviation
from sklearn.linear_model import BayesianRidge

from symcorr.models.network.encoding import Encoding, centre_and_spread
from symcorr.models.network.recipe import Recipe
from symcorr.models.network.training import HUBER, Lesson

# The variance that a site's rows share, over the variance of one row about its site.
_SITE_VARIANCES = (0, 0.25, 1, 4, 16)
_HUBER_ROUNDS = 8


@dataclass(frozen=True)
class Rows:
    """Rows to learn from: categories are plain text, and the target is on the loss's scale.

    ``times`` has the positions of the columns that are exposure times.
    """

    X: pd.DataFrame
    y: np.ndarray
    sites: np.ndarray
    loss: str = "squared"
    times: tuple[int, ...] = ()

    @property
    def robust(self) -> bool:
        """Whether wild rows are to count less."""
        return self.loss == "huber"

    def subset(self, rows: np.ndarray) -> Self:
        """The rows at some positions."""
        return replace(self, X=self.X.iloc[rows], y=self.y[rows], sites=self.sites[rows])


@dataclass(frozen=True)
class Baseline:
    """The prediction is ``intercept + slopes · inputs + scatter * network``.

    ``slopes`` is None for a network with no linear skip.
    """

    encodings: tuple[Encoding, ...]
    intercept: FiniteFloat
    slopes: tuple[FiniteFloat, ...] | None
    scatter: FiniteFloat

    def __post_init__(self) -> None:
        if self.slopes is not None and len(self.slopes) != len(self.encodings):
            raise ValueError("the linear skip needs one slope for each input")

    @classmethod
    def fit(cls, rows: Rows, recipe: Recipe) -> Self:
        """Learn the encodings and the skip. A level's number is its effect in the linear fit."""
        columns = [column for _, column in rows.X.items()]
        numbers = {
            i: Encoding.of_time(column, recipe.log_inputs and rows.loss == "log")
            if i in rows.times
            else Encoding.of_numbers(column, recipe.log_inputs)
            for i, column in enumerate(columns)
            if is_numeric_dtype(column)
        }
        blocks = [
            pd.DataFrame(numbers[i](column)) if i in numbers else pd.get_dummies(column)
            for i, column in enumerate(columns)
        ]
        fitted = _slopes(np.hstack(blocks, dtype=float), rows)
        effects = np.split(fitted, np.cumsum([block.shape[1] for block in blocks])[:-1])
        encodings, slopes = [], []
        for i, (block, effect) in enumerate(zip(blocks, effects, strict=True)):
            levels = dict(zip(block.columns, effect.tolist(), strict=True))
            encodings.append(numbers.get(i) or Encoding.of_levels(columns[i], levels))
            slopes.append(float(effect[0]) if i in numbers else encodings[i].spread)
        line = cls(tuple(encodings), 0.0, tuple(slopes) if recipe.linear_skip else None, 1.0)
        residuals = rows.y - line.apply(rows.X)[0]
        if rows.robust:
            return replace(line, intercept=float(np.median(residuals)), scatter=_mad(residuals))
        return replace(line, intercept=float(residuals.mean()), scatter=float(residuals.std()))

    def apply(self, X: pd.DataFrame) -> tuple[np.ndarray, np.ndarray]:
        """The skip's prediction for each row, and the sequence that the network reads."""
        standard = np.column_stack([e(X.iloc[:, i]) for i, e in enumerate(self.encodings)])
        if self.slopes is None:
            return np.full(len(X), self.intercept), standard
        inside = standard.clip([e.low for e in self.encodings], [e.high for e in self.encodings])
        # Past the training range a trend keeps its direction, but slows to a logarithm. Slowing
        # the trend in time would understate the damage to come.
        slowed = inside + np.sign(standard - inside) * np.log1p(abs(standard - inside))
        followed = np.where([e.is_time for e in self.encodings], standard, slowed)
        return self.intercept + followed @ self.slopes, inside

    def lesson(self, rows: Rows) -> Lesson:
        """What is left for the network to learn of these rows."""
        line, sequences = self.apply(rows.X)
        return Lesson(sequences, (rows.y - line) / (self.scatter or 1), rows.robust)


def _mad(residuals: np.ndarray) -> float:
    return float(median_abs_deviation(residuals, scale="normal") or residuals.std())


def _slopes(terms: np.ndarray, rows: Rows) -> np.ndarray:
    slopes = _site_ridge(terms, rows.y, rows.sites)
    for _ in range(_HUBER_ROUNDS if rows.robust else 0):
        residuals = rows.y - terms @ slopes
        centre, limit = np.median(residuals), HUBER * _mad(residuals)
        pulled_in = terms @ slopes + residuals.clip(centre - limit, centre + limit)
        slopes = _site_ridge(terms, pulled_in, rows.sites)
    return slopes


def _site_ridge(terms: np.ndarray, y: np.ndarray, sites: np.ndarray) -> np.ndarray:
    """Ridge slopes where the rows of a site share an error, so that seven sites count as seven.

    The penalty and the size of the shared error are those under which the rows are likeliest.
    """
    mean, spread = centre_and_spread(y)
    table = pd.DataFrame(np.column_stack([terms, (y - mean) / spread]))
    site_means = table.groupby(sites).transform("mean").to_numpy()
    size = table.groupby(sites)[0].transform("size").to_numpy()
    fits = []
    for variance in _SITE_VARIANCES if size.max() > 1 else (0,):
        worth = 1 / (1 + variance * size)
        centre = np.average(table, axis=0, weights=worth)
        white = table.to_numpy() - site_means + np.sqrt(worth)[:, None] * (site_means - centre)
        ridge = BayesianRidge(fit_intercept=False, compute_score=True)
        ridge.fit(white[:, :-1], white[:, -1])
        fits.append((ridge.scores_[-1] + np.sum(np.log(worth) / size) / 2, ridge.coef_))
    return spread * max(fits, key=lambda fit: fit[0])[1]
