"""From a table to standard numbers, one for each input, learnt from training rows alone."""

from dataclasses import dataclass
from typing import Self

import numpy as np
import pandas as pd
from pydantic import FiniteFloat, PositiveFloat

_SKEWED = 1.0


@dataclass(frozen=True)
class Encoding:
    """How one input becomes a standard number, and the range that this had in training.

    Attributes
    ----------
    levels
        For a category, a number for each level. A level not seen in training counts as average.
    knee
        For an input read in logs, the value below which the log gives way to a straight line, so
        that zero stays finite.
    is_time
        Whether this is the exposure time, whose trend is followed past the training range.
    """

    levels: dict[str, FiniteFloat] | None
    knee: PositiveFloat | None
    mean: FiniteFloat
    spread: PositiveFloat
    low: FiniteFloat
    high: FiniteFloat
    is_time: bool = False

    @classmethod
    def of_numbers(cls, column: pd.Series, logs: bool) -> Self:
        """Standardise a numeric column, in logs if ``logs`` and it is skewed and never negative."""
        values = column.to_numpy(dtype=float)
        if logs and values.min() >= 0 and (column / (values.max() or 1)).skew() > _SKEWED:
            knee = float(np.quantile(values[values > 0], 0.05))
            return cls(None, knee, *_moments(np.arcsinh(values / knee)))
        return cls(None, None, *_moments(values))

    @classmethod
    def of_time(cls, column: pd.Series, logs: bool) -> Self:
        """Standardise the exposure time. In logs, its trend in a logged target is a power law."""
        values = column.to_numpy(dtype=float)
        if logs and values.max() > 0:
            knee = float(values[values > 0].min() / 10)
            return cls(None, knee, *_moments(np.arcsinh(values / knee)), is_time=True)
        return cls(None, None, *_moments(values), is_time=True)

    @classmethod
    def of_levels(cls, column: pd.Series, levels: dict[str, float]) -> Self:
        """Standardise a category whose levels have been given numbers."""
        return cls(levels, None, *_moments(column.map(levels).to_numpy(dtype=float)))

    def __call__(self, column: pd.Series) -> np.ndarray:
        """The standard number for each row."""
        if self.levels is not None:
            values = column.map(self.levels).astype(float).fillna(self.mean).to_numpy()
        else:
            values = column.to_numpy(dtype=float)
        return ((np.arcsinh(values / self.knee) if self.knee else values) - self.mean) / self.spread


def centre_and_spread(values: np.ndarray) -> tuple[float, float]:
    """The mean and standard deviation. Values that are all alike get a spread of one."""
    if np.ptp(values) == 0:
        return float(values[0]), 1.0
    return float(values.mean()), float(values.std())


def _moments(values: np.ndarray) -> tuple[float, float, float, float]:
    mean, spread = centre_and_spread(values)
    return mean, spread, float(values.min() - mean) / spread, float(values.max() - mean) / spread
