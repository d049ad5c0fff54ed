"""The scale on which errors are measured: differences, or ratios."""

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike

from symcorr.errors import DataError, unknown
from symcorr.table.frames import rows

LOSSES = ("auto", "squared", "log", "huber")

#: Under ``"auto"``, a target with a larger share of zeros than this is not logged.
FEW_ZEROS = 0.2


def check_loss(loss: str, y: ArrayLike) -> None:
    """Refuse an unknown loss, and ``"log"`` of a target that is not positive."""
    if loss not in LOSSES:
        raise unknown("loss", loss, LOSSES)
    target = pd.Series(y)
    if loss == "log" and (target <= 0).any():
        name = "the target" if target.name is None else repr(target.name)
        raise DataError(
            f"loss='log' needs positive values, but {name} is zero or negative in "
            f"{rows(target.index[target <= 0])}. Correct them, or use loss='auto' or 'squared'."
        )


def may_log(y: ArrayLike) -> bool:
    """Whether ``"auto"`` may choose logs: no negative value, and few zeros."""
    values = np.asarray(y, dtype=float)
    return bool(values.min() >= 0 and np.mean(values == 0) <= FEW_ZEROS)


def usable(y: ArrayLike, loss: str) -> np.ndarray:
    """Which rows a fit and its errors can use: under ``"log"``, the zeros are left out."""
    return (np.asarray(y, dtype=float) > 0) | (loss != "log")


def to_scale(values: ArrayLike, loss: str) -> np.ndarray:
    """Values of the target on the scale where errors are differences."""
    values = np.asarray(values, dtype=float)
    with np.errstate(all="ignore"):
        return np.log(values) if loss == "log" else values


def from_scale(values: ArrayLike, loss: str) -> np.ndarray:
    """The inverse of `to_scale`."""
    values = np.asarray(values, dtype=float)
    with np.errstate(over="ignore"):
        return np.exp(values) if loss == "log" else values


def choose_loss(loss: str, X: pd.DataFrame | np.ndarray, y: ArrayLike) -> str:
    """Check a loss, and settle ``"auto"`` for a model that has no likelihood of its own.

    A plane through the inputs and their logs is fitted to ``y`` and to ``ln y``, and the scale
    under which the rows are likelier wins, as in Box and Cox's method.
    """
    check_loss(loss, y)
    if loss != "auto":
        return loss
    if not may_log(y):
        return "squared"
    positive = usable(y, "log")
    values = np.asarray(y, dtype=float)[positive]
    numbers = pd.DataFrame(X).select_dtypes("number").to_numpy(dtype=float)[positive]
    terms = np.hstack([numbers, np.log(numbers[:, (numbers > 0).all(axis=0)])])
    terms = terms[:, np.ptp(terms, axis=0) > 0]
    terms = (terms - terms.mean(axis=0)) / terms.std(axis=0)
    # Dividing by the geometric mean makes the two sums of squares comparable.
    scaled = np.column_stack([values / np.exp(np.log(values).mean()), np.log(values)])
    scaled -= scaled.mean(axis=0)
    # A slight ridge keeps a table with more terms than rows from fitting both perfectly.
    slopes = np.linalg.solve(terms.T @ terms + 0.1 * np.eye(terms.shape[1]), terms.T @ scaled)
    plain, logged = np.sum((scaled - terms @ slopes) ** 2, axis=0)
    return "log" if logged < plain else "squared"
