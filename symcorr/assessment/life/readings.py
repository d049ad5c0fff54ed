"""A survey that lists every reading of each inspection point, as one row a point."""

import pandas as pd

from symcorr.assessment.life.growth import Growth
from symcorr.corrosion.names import words
from symcorr.table.columns import Column
from symcorr.table.frames import as_labels, as_numbers
from symcorr.table.labels import names_point

_OF_THE_READING = {"inspector", "technician", "operator", "by", "method", "instrument", "gauge"}
_OF_THE_READING |= {"remark", "remarks", "comment", "comments", "note", "notes", "report"}


def latest_readings(
    growth: Growth, table: pd.DataFrame, columns: dict[str, Column]
) -> tuple[pd.DataFrame, list[str]]:
    """The rows of each point's latest reading, and a note if there were earlier ones.

    Points are often numbered afresh on each line, so rows are of one point only if their wall and
    all their other labels agree too. A visit that measured nothing is passed over.
    """
    points = [name for name in columns if names_point(name)]
    if not points or growth.time is None or growth.time.name not in table:
        return table, []
    labels = [name for name, each in columns.items() if _tells_points_apart(each)]
    keys = [as_labels(table[name]).to_numpy() for name in {*points, *labels}]
    readings = [name for name, each in columns.items() if _is_reading(each, growth)]
    ages = as_numbers(table[growth.time.name]).reset_index(drop=True)
    measured = table[readings].notna().any(axis="columns").to_numpy()
    latest = ages.where(measured).groupby(keys, dropna=False).transform("max")
    latest = latest.fillna(ages.groupby(keys, dropna=False).transform("max"))
    passed = ages.notna() & (ages != latest) & table[points].notna().all(axis="columns").to_numpy()
    if not passed.any():
        return table, []
    note = f"The times of each {points[0]!r} count from its latest reading, and from that alone."
    return table[~passed.to_numpy()], [note]


def _tells_points_apart(column: Column) -> bool:
    if column.levels:
        return _OF_THE_READING.isdisjoint(words(column.name))
    return column.holds("wall_thickness", "diameter")


def _is_reading(column: Column, growth: Growth) -> bool:
    outcome = column.quantity is not None and column.quantity.outcome
    return outcome or column.name == growth.target.name or column.holds("remaining_thickness")
