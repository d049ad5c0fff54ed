"""A survey that lists every reading of each inspection point, as one row a point."""

from typing import NamedTuple

import numpy as np
import pandas as pd

from symcorr.assessment.life.growth import Growth
from symcorr.assessment.life.measurements import Measurements
from symcorr.corrosion.names import words
from symcorr.table.columns import Column
from symcorr.table.dates import is_dates, period_of
from symcorr.table.frames import as_labels, as_numbers, rows
from symcorr.table.labels import names_point

_OF_THE_READING = {"inspector", "technician", "by", "method", "instrument", "gauge", "report"}
_OF_THE_READING |= {"remark", "remarks", "comment", "comments", "note", "notes"}
# A share of the greatest damage in the table, by which two readings may differ by chance.
_SCATTER = 0.1


class Latest(NamedTuple):
    """Which rows to rank, each row's rate of damage since the reading before or 0, and notes."""

    rows: np.ndarray
    recent: np.ndarray
    notes: list[str]


def latest_readings(
    growth: Growth, table: pd.DataFrame, columns: dict[str, Column], found: Measurements
) -> Latest:
    """Each point's latest reading, which replaces earlier ones and visits that read nothing.

    A reading that is plainly worse than the latest is never replaced, unless the part was.
    """
    points = [name for name in columns if names_point(name)]
    if not points or growth.time is None or growth.time.name not in table:
        return Latest(np.ones(len(table), dtype=bool), np.zeros(len(table)), [])
    readings = _readings(growth, table, columns, found)
    read = readings.dropna(subset=["damage"])
    # A point that was never read is ranked as it was on its last visit.
    last_read, last_visit = (each.groupby("point")["when"].max() for each in (read, readings))
    last = last_read.combine_first(last_visit)
    is_latest = readings["when"] == readings["point"].map(last)
    newest = readings[is_latest].groupby("point")[["damage", "start"]].max()
    newest = newest.reindex(readings["point"]).set_axis(readings.index)
    worse = readings["damage"] > newest["damage"] + _SCATTER * readings["damage"].max()
    worse &= readings["start"] == newest["start"]
    unplaced = readings["when"].isna() | table[points].isna().any(axis="columns").to_numpy()
    kept = (is_latest | worse | unplaced).to_numpy()
    recent = np.zeros(len(table)) if growth.rate else _recent_rates(readings)
    return Latest(kept, recent, _notes(table.index[~kept], table.index[worse.to_numpy()]))


def _readings(
    growth: Growth, table: pd.DataFrame, columns: dict[str, Column], found: Measurements
) -> pd.DataFrame:
    """Each row's ``point``, ``age``, ``damage``, and the ``start`` and ``when`` of its exposure.

    Points are often numbered afresh on each line, so rows are of one only if all labels agree.
    """
    assert growth.time
    period, ages = period_of(table), as_numbers(table[growth.time.name]).to_numpy()
    dated = {each.name for each in period or ()}
    labels = [
        as_labels(table[name]).to_numpy()
        for name, column in columns.items()
        if name not in {*found.values, *dated, growth.time.name}
        if names_point(name) or _tells_points_apart(column, table[name])
    ]
    start, when = (each.rank(method="dense").to_numpy() for each in period) if period else (0, ages)
    damage = np.fmax.reduce([np.full(len(table), np.nan), *found.values.values()])
    readings = pd.DataFrame({"age": ages, "damage": damage, "start": start, "when": when})
    return readings.assign(point=readings.groupby(labels, dropna=False).ngroup())


def _recent_rates(readings: pd.DataFrame) -> np.ndarray:
    """The short-term rate of the inspection codes: between a part's last two readings."""
    parts = ["point", "start"]
    worst = readings.dropna().groupby([*parts, "age"], as_index=False)["damage"].max()
    steps = worst.groupby(parts)[["age", "damage"]].diff()
    rates = worst[[*parts, "age"]].assign(rate=steps["damage"] / steps["age"])
    return readings.merge(rates, "left", on=[*parts, "age"])["rate"].fillna(0).to_numpy()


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
    if not _OF_THE_READING.isdisjoint(words(column.name)) or is_dates(cells):
        return False
    if column.levels or column.holds("wall_thickness", "diameter"):
        return True
    return not column.quantity and not column.unit and (as_numbers(cells).dropna() % 1 == 0).all()
