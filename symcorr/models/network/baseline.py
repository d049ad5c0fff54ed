"""What comes before the network: the encoded inputs, and the linear skip that it corrects."""

from dataclasses import dataclass, replace
from typing import Self

import numpy as np
import pandas as pd
from pydantic import FiniteFloat
from scipy.stats import median_abs_deviation
from sklearn.linear_model import BayesianRidge

from symcorr.models.features import by_column, encode, features_of
from symcorr.models.network.encoding import Encoding, centre_and_spread
from symcorr.models.network.recipe import Recipe
from symcorr.models.network.training import Examples
from symcorr.search.sample import HUBER_TUNING

# The variance that a site's rows share, over the variance of one row about its site.
_SITE_VARIANCES = (0, 0.25, 1, 4, 16)
_HUBER_ROUNDS = 8


@dataclass(frozen=True)
class Rows:
    """Rows to learn from: numbers and categories, and a target on the loss's scale.

    ``times`` names the columns that are exposure times.
    """

    X: pd.DataFrame
    y: np.ndarray
    sites: np.ndarray
    loss: str = "squared"
    times: tuple[str, ...] = ()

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
        numbers = {name: _encoding(rows, name, recipe) for name in rows.X.select_dtypes("number")}
        standard = rows.X.assign(**{name: each(rows.X[name]) for name, each in numbers.items()})
        features = features_of(standard)
        effects = by_column(features, _slopes(encode(standard, features), rows))
        encodings = {
            name: numbers.get(name) or Encoding.of_levels(rows.X[name], effects[name])
            for name in rows.X
        }
        # The slope of a standardised category only undoes that standardising.
        slopes = [effects[name].get(None, each.spread) for name, each in encodings.items()]
        line = cls(tuple(encodings.values()), 0, tuple(slopes) if recipe.linear_skip else None, 1)
        return line._centred_on(rows)

    def _centred_on(self, rows: Rows) -> Self:
        residuals = rows.y - self.apply(rows.X)[0]
        if rows.robust:
            return replace(self, intercept=float(np.median(residuals)), scatter=_mad(residuals))
        return replace(self, intercept=float(residuals.mean()), scatter=float(residuals.std()))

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

    def examples(self, rows: Rows) -> Examples:
        """What is left for the network to learn of these rows."""
        line, sequences = self.apply(rows.X)
        return Examples(sequences, (rows.y - line) / (self.scatter or 1), rows.robust)


def _encoding(rows: Rows, name: str, recipe: Recipe) -> Encoding:
    if name in rows.times:
        return Encoding.of_time(rows.X[name], recipe.log_inputs and rows.loss == "log")
    return Encoding.of_numbers(rows.X[name], recipe.log_inputs)


def _mad(residuals: np.ndarray) -> float:
    return float(median_abs_deviation(residuals, scale="normal") or residuals.std())


def _slopes(terms: np.ndarray, rows: Rows) -> np.ndarray:
    slopes = _site_ridge(terms, rows.y, rows.sites)
    for _ in range(_HUBER_ROUNDS if rows.robust else 0):
        residuals = rows.y - terms @ slopes
        centre, limit = np.median(residuals), HUBER_TUNING * _mad(residuals)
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
