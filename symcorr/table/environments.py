"""Which rows were exposed to the same conditions."""

from itertools import combinations

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from symcorr.corrosion.quantities import ELEMENTS
from symcorr.table.columns import Column

FEWEST_SITES = 5
#: Rounding aside, a site has a value of its own: at least this share of the sites do.
OWN_VALUES = 2 / 3
#: The rank correlation above which one column only rises or falls with another.
MONOTONIC = 0.99

_MOST_TRIED = 8

# A dig has one set of these field readings, though its soil samples' analyses may differ.
_SOIL_SURVEY = ("ph", "resistivity", "water_content")

# What differs between specimens that share an environment.
_OF_THE_SPECIMEN = (
    *("coating", "pipe_potential", "corrosion_potential", "wall_thickness"),
    *(element.name for element in ELEMENTS.values()),
)


def steady_among(conditions: pd.DataFrame, columns: dict[str, Column]) -> list[str]:
    """The numeric conditions other than time."""
    numbers = [columns[name] for name in conditions if not columns[name].levels]
    return [each.name for each in numbers if not each.holds("exposure_time", "calendar_year")]


def environment_among(conditions: pd.DataFrame, columns: dict[str, Column]) -> list[str]:
    """The steady conditions that are not the specimen's own."""
    steady = steady_among(conditions, columns)
    return [name for name in steady if not columns[name].holds(*_OF_THE_SPECIMEN)]


def environments(
    conditions: pd.DataFrame, columns: dict[str, Column]
) -> tuple[NDArray[np.intp], list[str]]:
    """A code for each row's environment, and the columns in which its rows agree."""
    survey = [name for name in conditions if columns[name].holds(*_SOIL_SURVEY)]
    if len(survey) >= len(_SOIL_SURVEY):
        digs = row_codes(conditions[survey])
        if count_of(digs) >= FEWEST_SITES:
            return digs, survey
    pair = _pair_measured_by_site(conditions)
    shared = pair or list(conditions.columns)
    return row_codes(conditions[shared]), shared


def _pair_measured_by_site(conditions: pd.DataFrame) -> list[str]:
    """Two columns whose values recur together, as those measured once at each site do.

    They show the sites where some other column, not known to be the specimen's, differs within
    them. Factors of an experiment combine freely, and a column derived from another is monotonic.
    """
    counts = conditions.nunique()
    recurring = counts[counts.between(FEWEST_SITES, len(conditions) / 2)].nlargest(_MOST_TRIED)
    found = {}
    for pair in map(list, combinations(recurring.index, 2)):
        sites = conditions[pair].drop_duplicates()
        together = len(sites) <= min(counts[pair].min() / OWN_VALUES, len(conditions) / 2)
        if together and abs(sites.corr("spearman").iloc[0, 1]) < MONOTONIC:
            found[len(sites)] = pair
    coarser = found and min(found) < OWN_VALUES * count_of(row_codes(conditions))
    return found[min(found)] if coarser else []


def row_codes(frame: pd.DataFrame) -> NDArray[np.intp]:
    """A code for each distinct row, in order of first appearance."""
    codes = np.zeros(len(frame), dtype=np.intp)
    for _, values in frame.items():
        own, distinct = pd.factorize(values, use_na_sentinel=False)
        codes = pd.factorize(codes * len(distinct) + own)[0]
        if count_of(codes) == len(frame):
            break
    return codes


def count_of(codes: NDArray[np.intp]) -> int:
    """How many different codes there are."""
    return int(codes.max()) + 1
