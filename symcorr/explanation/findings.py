"""What each method of explaining hands back."""

from typing import NamedTuple

import numpy as np
import pandas as pd


class Findings(NamedTuple):
    """What a method found, as arrays. `symcorr.Explanation` describes the fields."""

    importance: np.ndarray
    spread: np.ndarray
    measure: str
    note: str
    contributions: np.ndarray | None = None
    baseline: float | None = None
    slopes: np.ndarray | None = None
    fit: np.ndarray | None = None
    curves: dict[str, pd.Series] | None = None
