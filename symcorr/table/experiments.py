"""Telling the factors that an experiment set from what it measured on each replicate."""

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from symcorr.table.columns import Column
from symcorr.table.environments import (
    FEWEST_SITES,
    count_of,
    environment_among,
    row_codes,
    steady_among,
)
from symcorr.table.frames import as_numbers

_MOST_REPLICATES = 5
# Specimens get lost, so only this share of an experiment's sets need be complete.
_COMPLETE = 2 / 3
# Replicates do not differ by more than these, or in another condition by more than a factor of two.
_FAR_APART = {"temperature": 10.0, "ph": 1.0}


def as_designed(conditions: pd.DataFrame, columns: dict[str, Column]) -> pd.DataFrame:
    """The conditions, less those measured on each replicate if the table is of an experiment.

    Every level of a factor recurs, and the factors part the rows into equal sets. A factor that
    was read off a gauge is replaced by the number of its step.
    """
    factors = conditions[[n for n, cells in conditions.items() if cells.duplicated(False).all()]]
    times = [name for name in conditions if columns[name].holds("exposure_time")]
    if not (steady_among(factors, columns) and _is_design(factors, times)):
        return conditions
    measured = conditions[[n for n in steady_among(conditions, columns) if n not in factors]]
    # Only rows of one time are compared, since weather and specimens change between visits.
    sets = row_codes(conditions.drop(columns=measured.columns))
    gauged = {
        name: as_numbers(measured[name]).to_numpy() for name in environment_among(measured, columns)
    }
    steps = {name: _steps(values, sets) for name, values in gauged.items()}
    swept = {name: each for name, each in steps.items() if each.any()}
    # One such column may be a scattered measurement, as the chloride in a prism is.
    if sum(_differs_widely(gauged[n], columns[n], sets) for n in gauged if n not in swept) > 1:
        return conditions
    return conditions.drop(columns=measured.columns).assign(**swept)


def _is_design(factors: pd.DataFrame, times: list[str]) -> bool:
    """Whether the rows are equal sets of replicates, or of their series."""
    visits = factors.filter(times)
    longest = _MOST_REPLICATES * count_of(row_codes(visits))
    return _in_equal_sets(factors, _MOST_REPLICATES) or _in_equal_sets(
        factors.drop(columns=visits.columns), longest
    )


def _in_equal_sets(factors: pd.DataFrame, largest: int) -> bool:
    sizes = pd.Series(np.bincount(row_codes(factors)))
    usual = sizes.mode()[0]
    equal = (sizes == usual).mean() >= _COMPLETE
    return bool(equal and 2 <= usual <= largest and len(sizes) >= FEWEST_SITES)


def _steps(values: np.ndarray, sets: NDArray[np.intp]) -> NDArray[np.intp]:
    """Each value's step in a sweep that every set goes through; all zero if there is none.

    The sets' lowest values make a band, their second lowest another, and so on. Scatter makes
    bands that overlap, and steps make bands that are further apart than they are wide.
    """
    sizes = np.bincount(sets)
    usual = np.bincount(sizes).argmax()
    order = np.lexsort((values, sets))
    table = values[order][sizes[sets[order]] == usual].reshape(-1, usual)
    low, high = table.min(axis=0), table.max(axis=0)
    apart = low[1:] - high[:-1] > np.maximum((high - low)[1:], (high - low)[:-1])
    cuts = ((low[1:] + high[:-1]) / 2)[apart & (len(table) >= FEWEST_SITES)]
    return np.searchsorted(cuts, values)


def _differs_widely(values: np.ndarray, column: Column, sets: NDArray[np.intp]) -> bool:
    """Whether a known condition differs within most sets by more than replicates would."""
    if column.quantity is None:
        return False
    within = pd.Series(values).groupby(sets).agg(["min", "max", "count"])
    within = within[within["count"] > 1]
    gap = _FAR_APART.get(column.quantity.name, np.inf if column.arbitrary_zero else within["min"])
    return bool((within["max"] - within["min"] > gap).mean() > 0.5)
