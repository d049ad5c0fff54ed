"""Whose held-out error is lowest, and whose difference from it is more than noise."""

from collections.abc import Mapping

import numpy as np
import pandas as pd
from scipy import stats

from symcorr.models.intervals import site_weights
from symcorr.models.model import Regression
from symcorr.models.validation import LEVEL, scored_rows

LOWEST, WITHIN_NOISE, WORSE, FAILED = "lowest error", "within noise", "worse", "failed"

_CONFIDENCE = 0.95
_SAME = 1e-3  # the share of the lowest error that is no difference, however regular
_ROUNDING = 1e-9  # the share of the mean's error below which a model is exact
_HUGE = 1e150  # the largest squared error whose variance does not overflow


def held_out(model: Regression) -> pd.DataFrame:
    """The ``measured`` and ``predicted`` value and the ``site`` of each row that was held out."""
    assert model.validation and model.validation.table is not None
    return model.validation.table


def ranked(tables: Mapping[str, pd.DataFrame], loss: str) -> pd.DataFrame:
    """Each model's ``rmse``, ``stderr``, ``p_value`` and ``standing``, lowest error first.

    ``tables`` has each model's `held_out` rows, and one of the models is the ``"mean"``.
    """
    squares = pd.DataFrame({name: _site_squares(table, loss) for name, table in tables.items()})
    rmse = np.sqrt(squares.mean()).sort_values(kind="stable")
    excess = squares.sub(squares[rmse.index[0]], axis="index")
    p_value = pd.Series(stats.t.sf(excess.mean() / excess.sem(), len(excess) - 1), excess.columns)
    stderr = (squares.sem() / (2 * rmse)).mask(rmse == 0, 0)
    table = pd.DataFrame({"rmse": rmse, "stderr": stderr, "p_value": p_value}, rmse.index)
    worse = _is_worse(table, sites=len(squares))
    return table.assign(standing=[LOWEST, *np.where(worse, WORSE, WITHIN_NOISE)[1:].tolist()])


def contending(table: pd.DataFrame) -> pd.DataFrame:
    """The rows of the models that are not measurably worse than the best."""
    return table[table["standing"].isin([LOWEST, WITHIN_NOISE])]


def scores(table: pd.DataFrame) -> dict[str, float]:
    """The usual scores of `held_out` rows in the target's own units, sites weighing equally."""
    weights = site_weights(table["site"].to_numpy())
    measured = table["measured"].to_numpy()
    errors = np.abs(measured - table["predicted"].to_numpy())
    with np.errstate(over="ignore", divide="ignore"):
        mse = weights @ errors**2
        r2 = 1 - mse / (weights @ (measured - weights @ measured) ** 2)
    most = np.quantile(errors, LEVEL, weights=weights, method="inverted_cdf")
    return {"mse": mse, "mae": weights @ errors, "r2": r2, "p90": float(most)}


def _is_worse(table: pd.DataFrame, sites: int) -> pd.Series:
    """Whether each model is measurably worse than the first, with sites as the evidence.

    It is if a paired one-sided t-test says so. One wild site defeats that test by swelling its
    own variance, so it also is if its error lies above the confidence limit of the first.
    """
    rmse, lowest = table["rmse"], table.iloc[0]
    limit = lowest["rmse"] + np.nan_to_num(stats.t.ppf(_CONFIDENCE, sites - 1) * lowest["stderr"])
    differs = rmse > max((1 + _SAME) * lowest["rmse"], _ROUNDING * rmse["mean"])
    return differs & ((table["p_value"] < 1 - _CONFIDENCE) | (rmse > limit))


def _site_squares(table: pd.DataFrame, loss: str) -> pd.Series:
    scored = scored_rows(table, loss)
    return (scored["error"] ** 2).groupby(scored["site"].to_numpy()).mean().clip(upper=_HUGE)
