"""Leaving wild rows out of a fit."""

import math
from collections.abc import Callable
from typing import Any

import numpy as np
import pandas as pd
from scipy.special import ndtri

from symcorr.models.loss import to_scale, usable

#: Iglewicz and Hoaglin's limit on a residual, in robust standard deviations.
LIMIT = 3.5
_MAX_SHARE = 0.1


def fit_without_outliers(
    fit_rows: Callable[[np.ndarray], Any], X: pd.DataFrame, y: pd.Series
) -> tuple[Any, np.ndarray]:
    """Fit, leave out the rows far from that pilot, and fit again.

    A gross outlier drags the pilot away from sound rows, so every row is judged once more by the
    second fit. Returns the estimator, and a mask of the rows that it was fitted to.
    """
    kept = ~_towering(y.to_numpy())
    estimator = fit_rows(kept)
    for _ in range(2):
        if getattr(estimator, "interrupted_", False):
            break
        sound = ~_wild(y.to_numpy(), estimator.predict(X), estimator.loss_)
        if (sound == kept).all():
            break
        kept, estimator = sound, fit_rows(sound)
    return estimator, kept


def _towering(measured: np.ndarray) -> np.ndarray:
    """The largest value, if it is so far above the rest that a pilot would bend through it."""
    towering = np.zeros(len(measured), dtype=bool)
    if (typical := np.median(measured)) > 0:
        top = np.argmax(measured)
        towering[top] = _wild(measured, np.full(len(measured), typical), "log")[top]
    return towering


def _wild(measured: np.ndarray, predicted: np.ndarray, loss: str) -> np.ndarray:
    """The rows whose residuals are past the limit; only the worst, if there are too many."""
    judged = usable(measured, loss) & np.isfinite(to_scale(predicted, loss))
    values = to_scale(measured[judged], loss)
    residuals = values - to_scale(predicted[judged], loss)
    distances = np.zeros(len(measured))
    distances[judged] = np.abs(residuals - np.median(residuals))
    # The floor keeps rounding errors from counting as outliers where a law fits exactly.
    scale = max(np.median(distances[judged]) / ndtri(0.75), 1e-6 * np.ptp(values))
    most = math.ceil(_MAX_SHARE * len(measured))
    return distances > max(LIMIT * scale, np.sort(distances)[::-1][most])
