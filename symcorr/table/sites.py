"""Which rows belong together, and so must be held out together."""

from dataclasses import dataclass, replace
from itertools import combinations

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from symcorr.corrosion.quantities import ELEMENTS
from symcorr.errors import DataError, listing
from symcorr.table.columns import Column
from symcorr.table.frames import as_labels, joined_labels, rows, spelled_as
from symcorr.table.labels import (
    names_numbered,
    names_part,
    names_place,
    names_site,
    names_specimen,
    names_specimen_size,
)

FEWEST_SITES = 5

# Rounding aside, a site has a value of its own: at least this share of the sites do.
_OWN_VALUES = 2 / 3
_MONOTONIC = 0.99
_MOST_TRIED = 8
_MOST_REPLICATES = 5
# Specimens get lost, so only this share of an experiment's sets need be complete.
_COMPLETE = 2 / 3

# A dig has one set of these field readings, though its soil samples' analyses may differ.
_SOIL_SURVEY = ("ph", "resistivity", "water_content")

# What differs between specimens that share an environment.
_OF_THE_SPECIMEN = (
    *("coating", "pipe_potential", "corrosion_potential", "wall_thickness"),
    *(element.name for element in ELEMENTS.values()),
)


@dataclass(frozen=True)
class Sites:
    """A code for each row's site, the column it came from, and a sentence on how it was found."""

    codes: NDArray[np.intp]
    note: str
    name: str | None = None
    series_time: str | None = None
    replicates: bool = False


def given_sites(labels: pd.Series) -> Sites:
    """Sites as the user gave them."""
    labels = _site_labels(labels)
    name = None if labels.name is None else str(labels.name)
    source = repr(name) if name else "groups="
    if (gaps := labels.isna().to_numpy()).any():
        raise DataError(
            f"{source} gives no site for {rows(labels.index[gaps])}. "
            "Fill those cells, or remove the rows."
        )
    codes, distinct = pd.factorize(labels)
    if len(distinct) < 2:
        raise DataError(
            f"{source} puts every row in one site, so none can be held out. Use groups='auto'."
        )
    return Sites(codes, f"{len(distinct):,} sites, from {source}.", name)


def find_sites(
    conditions: pd.DataFrame, columns: dict[str, Column], labels: pd.DataFrame, y: pd.Series
) -> Sites:
    """Find the sites from columns of ``labels``, or else from rows that share conditions."""
    conditions = conditions[[name for name in conditions if not names_specimen_size(name)]]
    conditions = _as_designed(conditions, columns)
    every = {name: _site_labels(cells) for name, cells in labels.items()}
    named = _within_wholes({name: cells for name, cells in every.items() if names_site(name)})
    counts = {name: cells.nunique() for name, cells in named.items()}
    numbers = [name for name in conditions if not columns[name].levels]
    steady = _steady(conditions, columns)
    environment = [name for name in steady if not columns[name].holds(*_OF_THE_SPECIMEN)]
    places, shared = _environments(conditions[environment], columns)
    if label := _site_column(named, places):
        return _labelled(named[label], places)
    time = next((name for name in numbers if columns[name].holds("exposure_time")), None)
    if time and _is_one_site(counts, not steady or _is_log(conditions[time], y, columns), len(y)):
        note = f"One site's series in {time!r}."
        return Sites(_codes(conditions), note, series_time=time, replicates=True)
    if label := _label_of_conditions(every, conditions[environment], places):
        return _qualified(_labelled(every[label], places), counts)
    if _count(places) < FEWEST_SITES:
        places, shared = _codes(conditions[steady]), steady
    if _count(places) == len(places):
        if label := next((name for name in named if counts[name] == len(places)), None):
            return _qualified(_labelled(named[label], places), counts)
        note = "No two rows share an environment: each is its own site."
    elif _count(places) >= FEWEST_SITES:
        note = f"{_count(places):,} sites, from rows that share {listing(map(repr, shared), 4)}."
    else:
        return _replicates(conditions, named, categories_only=not numbers)
    return _qualified(Sites(places, note), counts)


def numbered_within(frame: pd.DataFrame, part: str) -> list[str]:
    """The columns of sites under several of which a label of a point or a rack has readings."""
    parts = _site_labels(frame[part]).to_numpy()
    wholes = {n: _site_labels(frame[n]) for n in frame.columns if names_site(n) and _is_whole(n)}
    return [
        name
        for name, labels in wholes.items()
        if (labels.groupby(parts).nunique() > 1).any()
        and (labels.groupby(parts).value_counts() > 1).any()
    ]


def _is_whole(header: str) -> bool:
    return not names_part(header) and not names_specimen(header)


def _within_wholes(named: dict[str, pd.Series]) -> dict[str, pd.Series]:
    """The labels, with rack 1 of one site told from rack 1 of another."""
    wholes = [cells.fillna("") for name, cells in named.items() if _is_whole(name)]
    wholes = [cells for cells in wholes if not cells.is_unique]
    parts = filter(names_part, named if wholes else ())
    return named | {name: joined_labels(named[name], *wholes) for name in parts}


def _site_column(named: dict[str, pd.Series], places: NDArray[np.intp]) -> str | None:
    """The coarsest column of labels that has enough sites to hold some out."""
    # A label that is different on every row says nothing about which rows belong together.
    usable = [name for name, each in named.items() if FEWEST_SITES <= each.nunique() < each.count()]
    if FEWEST_SITES <= _count(places) < len(places):
        # Specimens are often numbered afresh at each place.
        usable = [name for name in usable if not names_specimen(name)]
    return min(usable, key=lambda name: (names_specimen(name), named[name].nunique()), default=None)


def _label_of_conditions(
    labels: dict[str, pd.Series], environment: pd.DataFrame, places: NDArray[np.intp]
) -> str | None:
    """The coarsest label, such as a test's number, whose rows the environments would part.

    Each of its values has a condition of its own, which a replicate's number has not. Where every
    row has other weather, nothing better is known than what the rows are numbered by.
    """
    unshared = _count(places) == len(places)
    usable = [
        name
        for name, each in labels.items()
        if FEWEST_SITES <= each.nunique() < min(_count(places), _OWN_VALUES * each.count())
        if (unshared and names_numbered(name))
        or (environment.groupby(each.to_numpy()).nunique() == 1).all().any()
    ]
    return min(usable, key=lambda name: labels[name].nunique(), default=None)


def _steady(conditions: pd.DataFrame, columns: dict[str, Column]) -> list[str]:
    """The numeric conditions other than time."""
    numbers = [columns[name] for name in conditions if not columns[name].levels]
    return [each.name for each in numbers if not each.holds("exposure_time", "calendar_year")]


def _as_designed(conditions: pd.DataFrame, columns: dict[str, Column]) -> pd.DataFrame:
    """The conditions, less those measured on each replicate if the table is of an experiment.

    Every level of a factor recurs, and the factors part the rows into equal sets.
    """
    factors = conditions[[n for n, cells in conditions.items() if cells.duplicated(False).all()]]
    times = [name for name in factors if columns[name].holds("exposure_time")]
    longest = _MOST_REPLICATES * _count(_codes(factors[times]))
    designed = _steady(factors, columns) and (
        _in_equal_sets(factors, _MOST_REPLICATES)
        or _in_equal_sets(factors.drop(columns=times), longest)
    )
    measured = [name for name in _steady(conditions, columns) if name not in factors]
    return conditions.drop(columns=measured) if designed else conditions


def _in_equal_sets(factors: pd.DataFrame, largest: int) -> bool:
    sizes = pd.Series(np.bincount(_codes(factors)))
    usual = sizes.mode()[0]
    equal = (sizes == usual).mean() >= _COMPLETE
    return bool(equal and 2 <= usual <= largest and len(sizes) >= FEWEST_SITES)


def _is_log(time: pd.Series, y: pd.Series, columns: dict[str, Column]) -> bool:
    """Whether the damage grows from each time to the next, as on one probe."""
    quantity = columns[str(y.name)].quantity
    if not (quantity and quantity.cumulative and time.is_unique):
        return False
    return bool(np.corrcoef(time.rank(), y.rank())[0, 1] > _MONOTONIC)


def _is_one_site(counts: dict[str, int], one_history: bool, size: int) -> bool:
    """Whether the labels name one place, or neither they nor the conditions part the rows."""
    if {count for name, count in counts.items() if names_place(name)} == {1}:
        return True
    others = {count for name, count in counts.items() if not names_specimen(name)}
    return one_history and others <= {1, size}


def _qualified(environments: Sites, counts: dict[str, int]) -> Sites:
    """Environments do not pass for sites where the labels show that they come from only a few."""
    places = {name: count for name, count in counts.items() if names_place(name)}
    name = max(places, key=places.__getitem__, default=None)
    if name is None or not 0 < places[name] < FEWEST_SITES:
        return environments
    note = (
        f"{name!r} has fewer than {FEWEST_SITES} sites, too few to hold any out: the error is for "
        "new conditions at these sites, not for a new site."
    )
    return replace(environments, note=note, replicates=True)


def _replicates(
    conditions: pd.DataFrame, named: dict[str, pd.Series], categories_only: bool
) -> Sites:
    """What stays together when there are too few environments to hold any out."""
    note = (
        f"Fewer than {FEWEST_SITES} different environments, too few to hold any out: the error "
        "is for new rows in these environments, not for a new site."
    )
    where = {name: cells.to_numpy() for name, cells in named.items() if names_place(name)}
    codes = _codes(conditions.assign(**where))
    # Replicates stay together only where the other rows can still speak for them.
    apart = categories_only or _count(codes) < FEWEST_SITES
    return Sites(np.arange(len(codes)) if apart else codes, note, replicates=True)


def _site_labels(cells: pd.Series) -> pd.Series:
    labels = as_labels(cells)
    return spelled_as(labels, labels.dropna().unique())


def _environments(
    conditions: pd.DataFrame, columns: dict[str, Column]
) -> tuple[NDArray[np.intp], list[str]]:
    """A code for each row's environment, and the columns in which its rows agree."""
    survey = [name for name in conditions if columns[name].holds(*_SOIL_SURVEY)]
    if len(survey) >= len(_SOIL_SURVEY):
        digs = _codes(conditions[survey])
        if _count(digs) >= FEWEST_SITES:
            return digs, survey
    pair = _pair_measured_by_site(conditions)
    shared = pair or list(conditions.columns)
    return _codes(conditions[shared]), shared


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
        together = len(sites) <= min(counts[pair].min() / _OWN_VALUES, len(conditions) / 2)
        if together and abs(sites.corr("spearman").iloc[0, 1]) < _MONOTONIC:
            found[len(sites)] = pair
    coarser = found and min(found) < _OWN_VALUES * _count(_codes(conditions))
    return found[min(found)] if coarser else []


def _labelled(labels: pd.Series, places: NDArray[np.intp]) -> Sites:
    """Sites from a column. Rows that it leaves blank are grouped by their environment."""
    codes, distinct = pd.factorize(labels)
    blank = codes < 0
    codes = pd.factorize(np.where(blank, len(distinct) + places, codes))[0]
    note = f"{_count(codes):,} sites, from {labels.name!r}"
    if blank.any():
        note += f"; where it is blank, in {rows(labels.index[blank])}, from the conditions"
    return Sites(codes, f"{note}.", str(labels.name))


def _codes(frame: pd.DataFrame) -> NDArray[np.intp]:
    """A code for each distinct row, in order of first appearance."""
    codes = np.zeros(len(frame), dtype=np.intp)
    for _, values in frame.items():
        own, distinct = pd.factorize(values, use_na_sentinel=False)
        codes = pd.factorize(codes * len(distinct) + own)[0]
        if _count(codes) == len(frame):
            break
    return codes


def _count(codes: NDArray[np.intp]) -> int:
    return int(codes.max()) + 1
