"""Prediction intervals from held-out errors."""

from dataclasses import dataclass
from numbers import Real
from typing import Self

import numpy as np
from pydantic import PositiveInt
from scipy.special import stdtrit

from symcorr.errors import DataError
from symcorr.models.stored import Array

_POINTS = 1000


def site_weights(sites: np.ndarray) -> np.ndarray:
    """A weight for each row, so that all sites weigh the same and the total is one."""
    _, codes, sizes = np.unique(sites, return_inverse=True, return_counts=True)
    return 1 / (sizes[codes] * len(sizes))


def check_level(level: float) -> None:
    """Refuse a level that is not a probability."""
    if not (isinstance(level, Real) and 0 < level < 1):
        raise DataError(f"level must lie between 0 and 1, such as 0.9 for 90 %; got {level!r}.")


@dataclass(frozen=True, eq=False)
class Errors:
    """How held-out errors (measured minus predicted, in logs for a log fit) are distributed.

    Attributes
    ----------
    quantiles
        Evenly spaced quantiles of the errors, every site weighing the same.
    sites
        How many independent sites they come from.
    """

    quantiles: Array
    sites: PositiveInt

    def __post_init__(self) -> None:
        if self.quantiles.shape != (_POINTS,) or not np.isfinite(self.quantiles).all():
            raise ValueError(f"the errors need {_POINTS} finite quantiles")

    @classmethod
    def of(cls, errors: np.ndarray, sites: np.ndarray) -> Self:
        """From each held-out row's error and site."""
        shares = (np.arange(_POINTS) + 0.5) / _POINTS
        quantiles = np.quantile(errors, shares, weights=site_weights(sites), method="inverted_cdf")
        return cls(quantiles, len(np.unique(sites)))

    def width(self, level: float) -> float:
        """The size that an error at a new site stays within, with probability ``level``."""
        check_level(level)
        return self._reach(np.abs(self.quantiles), level, (1 + level) / 2)

    def upper(self, level: float) -> float:
        """What an error stays below with probability ``level``, however the errors are skewed.

        It is never less than the upper end of the matching two-sided interval.
        """
        check_level(level)
        if level <= 0.5:
            raise DataError(f"An upper bound needs a level above 0.5, such as 0.95; got {level}.")
        return max(self.width(2 * level - 1), self._reach(self.quantiles, level, level))

    def _reach(self, errors: np.ndarray, level: float, student_level: float) -> float:
        """A quantile of new errors. ``student_level`` is the same quantile of a signed error."""
        # The k-th smallest of n errors exceeds a new one with probability k / (n + 1), not k / n.
        # The quantiles are steps, whose rounding up supplies half a site on average.
        seen = np.quantile(errors, np.clip(level + (level - 0.5) / self.sites, 0, 1))
        if min(self.sites, _POINTS) * (1 - level) > 2:
            return float(seen)
        # Too few errors are kept of the tail to show where it starts, so Student's t sets a floor.
        return float(max(seen, stdtrit(self.sites, student_level) * np.sqrt(np.mean(errors**2))))
