"""Whose held-out error is lowest, and whose difference from it is more than noise."""

from collections.abc import Mapping

import numpy as np
import pandas as pd
from scipy import stats

from symcorr.models.intervals import site_weights
from symcorr.models.loss import to_scale, usable
from symcorr.models.validation import LEVEL

LOWEST, WITHIN_NOISE, WORSE, FAILED = "lowest error", "within noise", "worse", "failed"
CONFIDENCE = 0.95


def ranked(held_out: Mapping[str, pd.DataFrame], loss: str) -> pd.DataFrame:
    """Each model's ``rmse``, ``stderr``, ``p_value`` and ``standing``, lowest error first.

    Sites are the evidence. A model is worse if a paired one-sided t-test over them says so. One
    wild site defeats that test by swelling its own variance, so a model is also worse if its error
    lies above the confidence limit of the lowest.
    """
    squares = pd.DataFrame(
        {name: _site_squares(table, loss) for name, table in held_out.items()}
    ).clip(upper=1e150)
    rmse = np.sqrt(squares.mean()).sort_values(kind="stable")
    stderr = (squares.sem() / (2 * rmse)).mask(rmse == 0, 0)
    lowest, freedom = rmse.index[0], len(squares) - 1
    excess = squares.sub(squares[lowest], axis="index")
    p_value = pd.Series(stats.t.sf(excess.mean() / excess.sem(), freedom), squares.columns)
    limit = rmse[lowest] + np.nan_to_num(stats.t.ppf(CONFIDENCE, freedom) * stderr[lowest])
    table = pd.DataFrame({"rmse": rmse, "stderr": stderr, "p_value": p_value}, rmse.index)
    worse = (table["p_value"] < 1 - CONFIDENCE) | (rmse > limit)
    # On exact data, errors at the level of rounding are all the same.
    worse &= rmse > 1e-9 * rmse["mean"]
    table["standing"] = np.where(worse, WORSE, WITHIN_NOISE)
    table.loc[lowest, "standing"] = LOWEST
    return table


def scores(held_out: pd.DataFrame) -> dict[str, float]:
    """The usual scores in the target's own units, sites weighing equally."""
    weights = site_weights(held_out["site"].to_numpy())
    measured = held_out["measured"].to_numpy()
    errors = np.abs(measured - held_out["predicted"].to_numpy())
    with np.errstate(over="ignore", divide="ignore"):
        mse = weights @ errors**2
        r2 = 1 - mse / (weights @ (measured - weights @ measured) ** 2)
    most = np.quantile(errors, LEVEL, weights=weights, method="inverted_cdf")
    return {"mse": mse, "mae": weights @ errors, "r2": r2, "p90": float(most)}


def _site_squares(held_out: pd.DataFrame, loss: str) -> pd.Series:
    table = held_out[usable(held_out["measured"], loss)]
    measured, predicted = table["measured"], table["predicted"]
    if loss == "log":
        predicted = predicted.where(predicted > 0, measured.min() / 10)  # As in validation.
    errors = to_scale(measured, loss) - to_scale(predicted, loss)
    return pd.Series(errors**2).groupby(table["site"].to_numpy()).mean()
