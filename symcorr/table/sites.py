"""Which rows belong together, and so must be held out together."""

from dataclasses import dataclass, replace

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from symcorr.errors import DataError, listing
from symcorr.table.columns import Column, describe
from symcorr.table.environments import (
    FEWEST_SITES,
    MONOTONIC,
    OWN_VALUES,
    count_of,
    environment_among,
    environments,
    row_codes,
    steady_among,
)
from symcorr.table.experiments import as_designed
from symcorr.table.frames import as_labels, joined_labels, rows, spelled_as
from symcorr.table.labels import (
    may_group,
    names_numbered,
    names_part,
    names_place,
    names_site,
    names_specimen,
    names_specimen_size,
)

# Fewer assets than this may be in order of age by chance, where a probe is read more often.
_SHORTEST_LOG = 12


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
    designed = as_designed(conditions, columns)
    sites = _found(designed, columns, labels, y)
    measured = [repr(name) for name in conditions if name not in designed]
    if not measured or sites.name:
        return sites
    note = f"{sites.note} Rows that differ only in {listing(measured, 4)} are taken for replicates."
    return replace(sites, note=note)


def _found(
    conditions: pd.DataFrame, columns: dict[str, Column], labels: pd.DataFrame, y: pd.Series
) -> Sites:
    every = {name: _site_labels(cells) for name, cells in labels.items() if may_group(name)}
    named = _within_wholes({name: cells for name, cells in every.items() if names_site(name)})
    counts = {name: cells.nunique() for name, cells in named.items()}
    numbers = [name for name in conditions if not columns[name].levels]
    steady = steady_among(conditions, columns)
    environment = environment_among(conditions, columns)
    places, shared = environments(conditions[environment], columns)
    if label := _site_column(named, places):
        return _labelled(named[label], places)
    time = next((name for name in numbers if columns[name].holds("exposure_time")), None)
    if time and (
        _is_one_site(counts, steady, len(y)) or _is_log(conditions[time], y, columns, counts)
    ):
        note = f"One site's series in {time!r}."
        return Sites(row_codes(conditions), note, series_time=time, replicates=True)
    if label := _label_of_conditions(every, conditions[environment], places):
        return _qualified(_labelled(every[label], places), counts)
    if count_of(places) < FEWEST_SITES:
        places, shared = row_codes(conditions[steady]), steady
    if count_of(places) == len(places):
        if label := next((name for name in named if counts[name] == len(places)), None):
            return _qualified(_labelled(named[label], places), counts)
        note = "No two rows share an environment: each is its own site."
    elif count_of(places) >= FEWEST_SITES:
        note = f"{count_of(places):,} sites, from rows that share {listing(map(repr, shared), 4)}."
    else:
        return _replicates(conditions, named, categories_only=not numbers)
    return _qualified(Sites(places, note), counts)


def numbered_within(frame: pd.DataFrame, part: str) -> list[str]:
    """The columns under several of whose labels that of a point or a rack has readings."""
    parts = _site_labels(frame[part]).to_numpy()
    wholes = {n: _site_labels(frame[n]) for n in frame.columns if names_site(n) and _is_whole(n)}
    found = [
        name
        for name, labels in wholes.items()
        if (labels.groupby(parts).nunique() > 1).any()
        and (labels.groupby(parts).value_counts() > 1).any()
    ]
    return found + _parting_visits(frame, [*found, part])


def _parting_visits(frame: pd.DataFrame, point: list[str]) -> list[str]:
    """The label, such as a tank's course, that tells apart a point's readings of one time.

    Each point under it is read again and again, which is not so under a row's number.
    """
    columns = describe(frame)
    times = [name for name, column in columns.items() if column.holds("exposure_time")]
    if not times or not frame.duplicated([*point, *times]).any():
        return []
    for name, column in columns.items():
        is_label = (column.levels or not column.unit) and not column.quantity
        if is_label and name not in point and frame[name].notna().all():
            apart = not frame.duplicated([name, *point, *times]).any()
            if apart and frame.duplicated([name, *point], keep=False).mean() > OWN_VALUES:
                return [name]
    return []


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
    if FEWEST_SITES <= count_of(places) < len(places):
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
    unshared = count_of(places) == len(places)
    usable = [
        name
        for name, each in labels.items()
        if FEWEST_SITES <= each.nunique() < min(count_of(places), OWN_VALUES * each.count())
        if (unshared and names_numbered(name))
        or (environment.groupby(each.to_numpy()).nunique() == 1).all().any()
    ]
    return min(usable, key=lambda name: labels[name].nunique(), default=None)


def _is_log(
    time: pd.Series, y: pd.Series, columns: dict[str, Column], counts: dict[str, int]
) -> bool:
    """Whether the damage grows from each time to the next, as on one probe."""
    quantity = columns[str(y.name)].quantity
    if any(count > 1 for name, count in counts.items() if not names_specimen(name)):
        return False
    if not (quantity and quantity.cumulative and time.is_unique and len(y) >= _SHORTEST_LOG):
        return False
    return bool(np.corrcoef(time.rank(), y.rank())[0, 1] > MONOTONIC)


def _is_one_site(counts: dict[str, int], steady: list[str], size: int) -> bool:
    """Whether the labels name one place, or neither they nor the conditions part the rows."""
    if {count for name, count in counts.items() if names_place(name)} == {1}:
        return True
    others = {count for name, count in counts.items() if not names_specimen(name)}
    return not steady and others <= {1, size}


def _qualified(sites: Sites, counts: dict[str, int]) -> Sites:
    """Environments do not pass for sites where the labels show that they come from only a few."""
    places = {name: count for name, count in counts.items() if names_place(name)}
    name = max(places, key=places.__getitem__, default=None)
    if name is None or not 0 < places[name] < FEWEST_SITES:
        return sites
    note = (
        f"{name!r} has fewer than {FEWEST_SITES} sites, too few to hold any out: the error is for "
        "new conditions at these sites, not for a new site."
    )
    return replace(sites, note=note, replicates=True)


def _replicates(
    conditions: pd.DataFrame, named: dict[str, pd.Series], categories_only: bool
) -> Sites:
    """What stays together when there are too few environments to hold any out."""
    note = (
        f"Fewer than {FEWEST_SITES} different environments, too few to hold any out: the error "
        "is for new rows in these environments, not for a new site."
    )
    where = {name: cells.to_numpy() for name, cells in named.items() if names_place(name)}
    codes = row_codes(conditions.assign(**where))
    # Replicates stay together only where the other rows can still speak for them.
    apart = categories_only or count_of(codes) < FEWEST_SITES
    return Sites(np.arange(len(codes)) if apart else codes, note, replicates=True)


def _site_labels(cells: pd.Series) -> pd.Series:
    labels = as_labels(cells)
    return spelled_as(labels, labels.dropna().unique())


def _labelled(labels: pd.Series, places: NDArray[np.intp]) -> Sites:
    """Sites from a column. Rows that it leaves blank are grouped by their environment."""
    codes, distinct = pd.factorize(labels)
    blank = codes < 0
    codes = pd.factorize(np.where(blank, len(distinct) + places, codes))[0]
    note = f"{count_of(codes):,} sites, from {labels.name!r}"
    if blank.any():
        note += f"; where it is blank, in {rows(labels.index[blank])}, from the conditions"
    return Sites(codes, f"{note}.", str(labels.name))
