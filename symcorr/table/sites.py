"""Which rows belong together, and so must be held out together."""

from dataclasses import dataclass

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from symcorr.corrosion.quantities import ELEMENTS
from symcorr.errors import DataError, listing
from symcorr.table.columns import Column
from symcorr.table.frames import as_labels, rows

FEWEST_SITES = 5

# What differs between specimens that share an environment.
_OF_THE_SPECIMEN = (
    *("exposure_time", "calendar_year", "coating", "pipe_potential", "wall_thickness"),
    *(element.name for element in ELEMENTS.values()),
)


@dataclass(frozen=True)
class Sites:
    """A code for each row's site, the column it came from, and a sentence on how it was found."""

    codes: NDArray[np.intp]
    note: str
    name: str | None = None
    series_time: str | None = None


def given_sites(labels: pd.Series) -> Sites:
    """Sites as the user gave them."""
    labels = as_labels(labels)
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


def find_sites(X: pd.DataFrame, inputs: dict[str, Column], labels: pd.DataFrame) -> Sites:
    """Find the sites from columns of site ``labels``, or else from rows that share conditions."""
    labels = labels.apply(as_labels) if labels.size else labels
    counts = labels.nunique()
    environment = [
        name
        for name, column in inputs.items()
        if not column.levels and not column.holds(*_OF_THE_SPECIMEN)
    ]
    places = _codes(X[environment])
    time = next((name for name, column in inputs.items() if column.holds("exposure_time")), None)
    replicates = _codes(X)
    # A label that is different on every row says nothing about which rows belong together.
    usable = counts[(counts >= FEWEST_SITES) & (counts < labels.count())]
    lone = counts[counts >= FEWEST_SITES]
    if len(usable):
        return _labelled(labels[usable.idxmin()], places if environment else replicates)
    one_place = not environment and not counts.between(2, FEWEST_SITES - 1).any()
    if time and (one_place or _one_site(counts)):
        note = f"One site's series: it is judged on its latest times ({time!r})."
        return Sites(replicates, note, series_time=time)
    if len(lone) and _count(places) == len(X):
        return _labelled(labels[lone.idxmin()], places)
    if _count(places) >= FEWEST_SITES:
        return _shared(places, environment)
    note = (
        f"Fewer than {FEWEST_SITES} different environments, too few to hold any out: the error "
        "is for new rows in these environments, not for a new site."
    )
    return Sites(replicates, note)


def _one_site(counts: pd.Series) -> bool:
    """Whether the only site labels say that every row is from the same place."""
    places = counts.index.str.contains("site|station|location", case=False) if len(counts) else []
    return len(counts) > 0 and bool((counts == 1).all()) and any(places)


def _labelled(labels: pd.Series, places: NDArray[np.intp]) -> Sites:
    """Sites from a column. Rows that it leaves blank are grouped by their environment."""
    codes, distinct = pd.factorize(labels)
    blank = codes < 0
    codes = pd.factorize(np.where(blank, len(distinct) + places, codes))[0]
    note = f"{_count(codes):,} sites, from {labels.name!r}"
    if blank.any():
        note += f"; where it is blank, in {rows(labels.index[blank])}, from the conditions"
    return Sites(codes, f"{note}.", str(labels.name))


def _shared(places: NDArray[np.intp], environment: list[str]) -> Sites:
    if _count(places) == len(places):
        return Sites(places, "No two rows share an environment, so each counts as its own site.")
    return Sites(
        places,
        f"{_count(places):,} sites, from rows that share {listing(map(repr, environment), 4)}.",
    )


def _codes(frame: pd.DataFrame) -> NDArray[np.intp]:
    """A code for each distinct row, in order of first appearance."""
    codes = np.zeros(len(frame), dtype=np.intp)
    for _, values in frame.items():
        own, distinct = pd.factorize(values)
        codes = pd.factorize(codes * len(distinct) + own)[0]
        if _count(codes) == len(frame):
            break
    return codes


def _count(codes: NDArray[np.intp]) -> int:
    return int(codes.max()) + 1
