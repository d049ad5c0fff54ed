"""A survey that lists every reading of each inspection point, as one row a point."""

from typing import NamedTuple

import numpy as np
import pandas as pd

from symcorr.assessment.life.growth import Growth
from symcorr.assessment.life.measurements import Measurements
from symcorr.corrosion.names import words
from symcorr.table.columns import Column
from symcorr.table.dates import is_dates, years_measured
from symcorr.table.frames import as_labels, as_numbers, rows
from symcorr.table.labels import names_point, names_site

_OF_THE_READING = {"inspector", "technician", "by", "method", "instrument", "gauge", "report"}
_OF_THE_READING |= {"remark", "remarks", "comment", "comments", "note", "notes", "year"}
_OF_THE_PLACE = {"chainage", "distance", "position", "elevation", "km", "kp"}
# A share of the limit, by which two readings may differ by chance.
_SCATTER = 0.1
# In years: the error of a date less an age, and the least time that shows a rate.
_SAME_START, _SHORT_TERM = 1.5, 0.5


class Latest(NamedTuple):
    """Which rows to rank, each row's short-term rate of damage or 0, and notes."""

    rows: np.ndarray
    recent: np.ndarray
    notes: list[str]


def latest_readings(
    growth: Growth,
    table: pd.DataFrame,
    columns: dict[str, Column],
    found: Measurements,
    limits: np.ndarray,
) -> Latest:
    """Each point's latest reading, which replaces earlier ones and visits that read nothing.

    Points are often numbered afresh on each line, so rows are of one only if all labels agree. A
    reading that is plainly worse than the latest is never replaced, unless the part was.
    """
    points = [name for name in columns if names_point(name)]
    if not points or growth.time is None or growth.time.name not in table:
        return Latest(np.ones(len(table), dtype=bool), np.zeros(len(table)), [])
    others = [name for name in columns if name not in (*found.values, growth.time.name)]
    sites = [name for name in others if names_site(name)]
    labels = [n for n in others if n in sites or _tells_points_apart(columns[n], table[n])]
    age = as_numbers(table[growth.time.name]).to_numpy() / growth.year
    readings = _with_parts(_readings(table, age, found), table[labels])

    is_latest = _is_latest(readings)
    newest = readings["damage"].where(is_latest).groupby(readings["part"]).transform("max")
    worse = readings["damage"] > newest + _SCATTER * limits
    in_service = ~_is_scrapped(readings)
    unplaced = readings["when"].isna() | table[points].isna().any(axis="columns").to_numpy()
    kept = (((is_latest | worse) & in_service) | unplaced).to_numpy()
    # A label that changes with the visit, such as a work order, must not hide a point's history.
    recent = np.fmax(_recent_rates(readings), _recent_rates(_with_parts(readings, table[sites])))
    notes = _notes(table.index[~kept], table.index[(worse & in_service).to_numpy()])
    return Latest(kept, np.nan_to_num(recent) / growth.year, notes)


def _readings(table: pd.DataFrame, age: np.ndarray, found: Measurements) -> pd.DataFrame:
    """Each row's ``damage``, whether it was ``read``, and its ``start`` and ``when`` in years."""
    when = age if (dates := years_measured(table)) is None else dates
    read = pd.DataFrame(found.values, index=range(len(table))).notna().any(axis="columns")
    return pd.DataFrame({"damage": found.change, "read": read, "when": when, "start": when - age})


def _with_parts(readings: pd.DataFrame, labels: pd.DataFrame) -> pd.DataFrame:
    """Add a code for the ``point``, and one for the ``part`` that was in service there."""
    keys = [as_labels(cells).to_numpy() for _, cells in labels.items()]
    point = readings.groupby(keys, dropna=False).ngroup()
    steps = readings[["start"]].assign(point=point).sort_values(["point", "start"]).diff()
    part = (~((steps["point"] == 0) & (steps["start"] < _SAME_START))).cumsum()
    return readings.assign(point=point, part=part)


def _is_latest(readings: pd.DataFrame) -> pd.Series:
    """A part that was never read is ranked as it was on its last visit."""
    when, part = readings["when"], readings["part"]
    last_read = when.where(readings["read"]).groupby(part).transform("max")
    return when == last_read.fillna(when.groupby(part).transform("max"))


def _is_scrapped(readings: pd.DataFrame) -> pd.Series:
    """Whether another part entered service at the point after this one was last seen."""
    parts = readings.groupby("part")
    newest = readings.groupby("point")["start"].transform("max")
    after_start = newest > parts["start"].transform("max")
    return after_start & (newest >= parts["when"].transform("max") - _SHORT_TERM)


def _recent_rates(readings: pd.DataFrame) -> np.ndarray:
    """The short-term rate of the inspection codes, a year: since the part's reading before."""
    read = readings.dropna(subset=["damage", "when"]).sort_values("when")
    # Two readings of one date are of two places, between which there is no rate.
    twice = read.duplicated(["part", "when"]).groupby(read["part"]).transform("any")
    read = read.loc[~twice.astype(bool), ["part", "when", "damage"]]
    earlier = read.assign(due=read["when"] + _SHORT_TERM)
    pairs = pd.merge_asof(read.assign(due=read["when"]), earlier, on="due", by="part")
    rates = (pairs["damage_x"] - pairs["damage_y"]) / (pairs["when_x"] - pairs["when_y"])
    return rates.set_axis(read.index).reindex(readings.index).to_numpy()


def _notes(replaced: pd.Index, worse: pd.Index) -> list[str]:
    notes = []
    if len(replaced):
        notes.append(
            f"Times count from each point's latest reading; {len(replaced):,} others are left out. "
            "No conservative life is longer than at the rate since the reading before."
        )
    if len(worse):
        notes.append(
            f"An earlier reading is worse than the latest in {rows(worse.unique())}, so both are "
            "ranked. If the part was replaced, give it its new date of service."
        )
    return notes


def _tells_points_apart(column: Column, cells: pd.Series) -> bool:
    said = words(column.name)
    if not _OF_THE_READING.isdisjoint(said) or is_dates(cells):
        return False
    if column.levels or column.holds("wall_thickness", "diameter") or _OF_THE_PLACE & {*said}:
        return True
    return not column.quantity and not column.unit and (as_numbers(cells).dropna() % 1 == 0).all()
