"""A survey that lists every reading of each inspection point, as one row a point."""

from typing import NamedTuple

import numpy as np
import pandas as pd

from symcorr.assessment.life.growth import Growth
from symcorr.assessment.life.measurements import Measurements
from symcorr.assessment.life.points import implied_points, labels_of, named_points, with_points
from symcorr.errors import DataError, counted, listing
from symcorr.table.columns import Column
from symcorr.table.dates import is_dates, years_measured
from symcorr.table.frames import YEAR, rows

# The share of an allowance by which two readings may differ by chance.
_SCATTER = 0.1
# In years: the least time in which a rate shows through that scatter.
_SHORT_TERM = 0.5
_DAYS = YEAR / pd.Timedelta(days=1)


class Latest(NamedTuple):
    """What is ranked, in the unit of the ages.

    Attributes
    ----------
    rows
        A mask of the table's rows.
    recent
        For each of those, its fastest rate of damage since an earlier reading, or 0.
    elapsed
        For each of those, the time from its part's latest reading until now.
    """

    rows: np.ndarray
    recent: np.ndarray
    elapsed: np.ndarray
    notes: list[str]


def latest_readings(
    growth: Growth,
    table: pd.DataFrame,
    columns: dict[str, Column],
    found: Measurements,
    limits: np.ndarray,
    origin: np.ndarray | None,
) -> Latest:
    """Each point's latest reading, which replaces earlier ones and visits that read nothing.

    A reading that is plainly worse than the latest is never replaced, unless the part was.
    """
    readings, dated = _readings(growth, table, found, limits)
    labels = labels_of(table, [c for name, c in columns.items() if name not in found.values])
    points = named_points(labels)
    thicknesses = any(c.holds("remaining_thickness") for c in columns.values())
    if not points and thicknesses and origin is None:
        points = implied_points(labels, columns, readings, dated)
    readings = with_points(readings, labels, points, origin)
    if not dated:
        _require_order(table, readings)
    readings["last"] = _last_read(readings, readings["part"])

    is_latest, scrapped = readings["when"] == readings["last"], _is_scrapped(readings)
    worse = _is_worse(readings, is_latest) & ~scrapped
    kept = (((is_latest | worse) & ~scrapped) | readings["when"].isna()).to_numpy()
    recent, now = _fastest_rates(readings, kept), _now(readings, dated)
    elapsed = (now - readings["last"]).clip(lower=0).fillna(0).to_numpy()[kept]
    notes = _notes(table.index, list(labels) if points else [], kept, worse, scrapped)
    notes += _notes_on_times(recent, elapsed, now.max() if dated else None)
    return Latest(kept, recent / growth.year, elapsed * growth.year, notes)


def _readings(
    growth: Growth, table: pd.DataFrame, found: Measurements, limits: np.ndarray
) -> tuple[pd.DataFrame, bool]:
    """Each row's damage and limit, whether it was ``read``, and ``start`` and ``when`` in years.

    Also, whether those are dates. If not, they are ages.
    """
    age, dates = growth.ages(table) / growth.year, years_measured(table)
    # A data logger gives each reading of one visit its own time of day.
    when = age if dates is None else np.floor((dates * _DAYS).round(6)) / _DAYS
    read = pd.DataFrame(found.values, index=range(len(table))).notna().any(axis="columns")
    start = when - age if growth.time else 0.0
    cells = {"damage": found.change, "limit": limits, "read": read, "when": when, "start": start}
    return pd.DataFrame(cells), dates is not None


def _require_order(table: pd.DataFrame, readings: pd.DataFrame) -> None:
    """Refuse a point's visits where neither the ages nor any dates that were read order them."""
    for name in (name for name, cells in table.items() if is_dates(cells)):
        visits = readings.assign(date=table[name].to_numpy()).groupby(["part", "when"])["date"]
        if (unordered := visits.transform("nunique").to_numpy() > 1).any():
            raise DataError(
                f"Readings of one point differ in {name!r} but not in age, in "
                f"{rows(table.index[unordered])}. Give each reading's date under 'Survey date', "
                "written as 2024-01-31."
            )


def _last_read(readings: pd.DataFrame, groups: pd.Series | np.ndarray) -> pd.Series:
    """When each row's group was last read; or, if it never was, last visited."""
    when = readings["when"]
    last = when.where(readings["read"]).groupby(groups).transform("max")
    return last.fillna(when.groupby(groups).transform("max"))


def _is_worse(readings: pd.DataFrame, is_latest: pd.Series) -> pd.Series:
    """Whether an earlier reading leaves plainly less of the allowance than the latest does."""
    newest = readings["damage"].where(is_latest).groupby(readings["part"]).transform("max")
    left = readings["limit"] - newest
    return (left > 0) & (readings["damage"] > newest + _SCATTER * left)


def _is_scrapped(readings: pd.DataFrame) -> pd.Series:
    """Whether another part entered service at the point after this one was last seen."""
    parts = readings.groupby("part")
    newest = readings.groupby("point")["start"].transform("max")
    after_start = newest > parts["start"].transform("max") + _SHORT_TERM
    return after_start & (newest >= parts["when"].transform("max") - _SHORT_TERM)


def _now(readings: pd.DataFrame, dated: bool) -> pd.Series:
    """The time of the table's latest reading; or, without dates, each part's greatest age."""
    if dated:
        return _last_read(readings, np.zeros(len(readings)))
    return readings.groupby("part")["when"].transform("max")


def _fastest_rates(readings: pd.DataFrame, kept: np.ndarray) -> np.ndarray:
    """The fastest rate a year since any earlier reading, and so no less than the codes' two rates.

    Of several readings on one day, the worst stands for it. A relative's readings count too if they
    ended before the row's own: they may be of the same point under another label.
    """
    read = readings.dropna(subset=["damage", "when"])
    visits = read.assign(
        own=read.groupby(["part", "when"])["damage"].transform("max"),
        shared=read.groupby(["family", "when"])["damage"].transform("max"),
    )
    history = visits[["part", "when", "last", "own", "shared"]].to_numpy()
    families, rates = visits.groupby("family").indices, np.zeros(len(readings))
    for row in visits[kept[visits.index]].itertuples():
        part, when, last, own, shared = history[families[row.family]].T
        is_own, time = part == row.part, row.when - when
        counts = (time > 0) & (is_own | ((last <= row.when - _SHORT_TERM) & (when >= row.start)))
        loss = row.damage - np.where(is_own, own, shared)
        time = np.where(loss > _SCATTER * row.limit, time, np.maximum(time, _SHORT_TERM))
        rates[row.Index] = np.max(loss[counts] / time[counts], initial=0)
    return rates[kept]


def _notes(
    index: pd.Index, labels: list[str], kept: np.ndarray, worse: pd.Series, scrapped: pd.Series
) -> list[str]:
    notes = []
    if labels:
        notes.append(f"Rows are of one point if they agree in {listing(map(repr, labels))}.")
    if not kept.all():
        others = counted(int((~kept).sum()), "other row")
        notes.append(f"Each point is ranked from its latest reading, leaving out {others}.")
    if len(replaced := index[scrapped.to_numpy()].unique()):
        notes.append(
            f"What was read in {rows(replaced)} is taken to have been replaced, since another part "
            "entered service there later."
        )
    if len(earlier := index[worse.to_numpy()].unique()):
        notes.append(
            f"An earlier reading is worse than the latest in {rows(earlier)}, so both are "
            "ranked. If the part was replaced, give it its new date of service."
        )
    return notes


def _notes_on_times(recent: np.ndarray, elapsed: np.ndarray, now: float | None) -> list[str]:
    notes = []
    if recent.any():
        notes.append(
            "No conservative life is longer than at the fastest rate since an earlier reading."
        )
    if late := int(np.count_nonzero(elapsed)):
        latest = "visit to each point"
        if now is not None:
            latest = f"inspection in the table, in {(pd.Timestamp(0) + now * YEAR).round('D').year}"
        notes.append(
            f"Times count from the latest {latest}. The time since an older reading is taken off "
            f"for {counted(late, 'asset')}."
        )
    return notes
