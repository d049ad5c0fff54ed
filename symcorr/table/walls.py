"""Thickness surveys: one row a reading, and the loss of wall that each shows."""

import re
from math import nan

import numpy as np
import pandas as pd

from symcorr.corrosion.cues import thickness
from symcorr.corrosion.names import name_words
from symcorr.corrosion.quantities import QUANTITIES
from symcorr.corrosion.units import split_header, units_of
from symcorr.errors import DataError, listing
from symcorr.table.dates import ages_in, is_date, source_of_time, with_exposure_time, years_measured
from symcorr.table.frames import are_years, as_numbers, require_distinct, require_numbers, rows
from symcorr.table.recognition import recognise

_WALL, _READING = QUANTITIES["wall_thickness"], QUANTITIES["remaining_thickness"]
# Most readings of the first survey lie between these shares of its nominal thickness.
_THINNEST, _THICKEST = 0.6, 1.2
# A forged fitting may be twice as thick as its pipe, but no wall is this many times its nominal.
_IMPOSSIBLE = 5

#: The words that mark the earlier of two readings.
EARLIER = frozenset({"previous", "prev", "prior"})
# The turn of a reading or its date. "Last" comes before "current", but after "previous".
_TURNS = dict.fromkeys(EARLIER, 0) | {"last": 1} | {"current": 2, "latest": 2}
_OF_A_READING = {"thickness", "thk", "wall", "wt", "t", "reading", "measured", "actual", "ut"}
_OF_A_DATE = {"date", "year", "inspection", "insp", "inspected", "survey"}


def names_survey(header: str) -> bool:
    """Whether a header is little more than a year or a date, as in ``2020`` or ``Q1 2024``."""
    name = split_header(header)[0]
    return is_date(name) or bool(re.fullmatch(r"(\w{1,3}\W)?(19|20)\d\d(\W\w?)?", name))


def by_reading(frame: pd.DataFrame) -> tuple[pd.DataFrame, list[str]]:
    """A row for each reading, if a row holds several thicknesses of one wall."""
    surveys = list(filter(names_survey, frame.columns))
    return _from_surveys(frame, surveys) if len(surveys) > 1 else _from_pair(frame)


def _from_surveys(frame: pd.DataFrame, surveys: list[str]) -> tuple[pd.DataFrame, list[str]]:
    """From columns that are named by years or dates."""
    require_distinct(frame.columns)
    found = recognise(frame)
    # A bare "Nominal" is borne out by the surveys themselves, below.
    walls = [
        (name, unit)
        for name, (quantity, unit) in found.items()
        if quantity == _WALL or _WALL.name in dict(thickness(name_words(name)))
    ]
    if len(walls) != 1:
        return frame, []
    [(wall, unit)] = walls
    thickest = frame[surveys].apply(as_numbers).median().max()
    if not _THINNEST < thickest / as_numbers(frame[wall]).median() < _THICKEST:
        return frame, []
    ended = source_of_time(with_exposure_time(frame)[0])[1:]
    for name in (
        *ended,
        *ages_in(frame),
        *(n for n, (each, _) in found.items() if each == _READING),
    ):
        raise DataError(
            f"{name!r} has one value for all the surveys {listing(surveys)}. Remove it, and give "
            "each point's date of service."
        )
    header, dates = _survey_dates(surveys, unit)
    measured = f"measured thickness ({unit})" if unit else "measured thickness"
    each_row = np.tile(dates, (len(frame), 1))
    long = _stacked(frame.drop(columns=surveys), frame[surveys], each_row, measured, header)
    return long, [f"The columns {listing(surveys)} are taken for measured thicknesses."]


def _from_pair(frame: pd.DataFrame) -> tuple[pd.DataFrame, list[str]]:
    """From a previous and a current thickness, each with its date. In doubt, nothing is done."""
    if not (pair := _pair(frame)):
        return frame, []
    readings, dates = pair
    header = "survey year" if are_years(as_numbers(frame[dates[1]])) else "survey date"
    ages = list(ages_in(frame))
    # Reading a file may have given it an age at one of the two dates.
    if ages and set(source_of_time(frame)).isdisjoint(dates):
        return frame, []
    rest, when = frame.drop(columns=readings + dates + ages), frame[dates].to_numpy()
    both = pd.concat([rest.assign(**{header: each}) for each in when.T]).infer_objects()
    both = with_exposure_time(both)[0]
    if header in rest or source_of_time(both)[1:] != (header,):
        return frame, []
    before, after = np.split(np.asarray(years_measured(both)), 2)
    if (wrong := before > after).any():
        raise DataError(
            f"{dates[0]!r} is later than {dates[1]!r} in {rows(frame.index[wrong])}. Correct those "
            "dates."
        )
    long = _stacked(rest, frame[readings], when, readings[1], header)
    return long, [f"{readings[0]!r} is taken for the {readings[1]!r} at {dates[0]!r}."]


def _pair(frame: pd.DataFrame) -> tuple[list[str], list[str]] | None:
    """The headers of two thicknesses and of their dates, the earlier first, if they are plain."""
    said = {name: set(name_words(name)) - {*_TURNS, "of"} for name in frame}
    turn = {name: min([2, *(_TURNS.get(word, 2) for word in name_words(name))]) for name in frame}
    dated = (n for n in frame if said[n] & _OF_A_DATE and said[n] <= _OF_A_DATE | _OF_A_READING)
    dates = sorted(dated, key=turn.__getitem__)
    if len(dates) != 2 or turn[dates[0]] == turn[dates[1]]:
        return None
    require_distinct(frame.columns)
    found = recognise(frame)
    known = [name for name in frame if found[name][0] == _READING]
    alike = [n for n in frame if said[n] <= _OF_A_READING or said[n] in map(said.get, known)]
    earlier = [name for name in alike if turn[name] == 0 and name not in known]
    readings = sorted(known + earlier, key=turn.__getitem__)
    if len(readings) != 2:
        return None
    first, second = readings
    in_turn = turn[dates[0]] == turn[first] < turn[second]
    return (readings, dates) if in_turn and found[first][1] == found[second][1] else None


def _stacked(
    rest: pd.DataFrame, readings: pd.DataFrame, dates: np.ndarray, measured: str, when: str
) -> pd.DataFrame:
    """A row for each of the readings, under the headers ``measured`` and ``when``.

    A point that was never read keeps its visits.
    """
    read, visited = readings.notna().to_numpy(copy=True), pd.notna(dates)
    for others in (visited, True):
        read |= others & ~read.any(axis=1, keepdims=True)
    added = {when: dates[read], measured: readings.to_numpy()[read]}
    long = rest.iloc[np.nonzero(read)[0]].assign(**added)
    return long.assign(**dict(long[[when, measured]].infer_objects().items()))


def _survey_dates(surveys: list[str], unit: str | None) -> tuple[str, list[str] | list[int]]:
    """A header for when each survey was made, and its values."""
    names, units = zip(*map(split_header, surveys), strict=True)
    if set(units) <= {None, unit}:
        if all(map(is_date, names)):
            return "survey date", list(names)
        if all(map(str.isdigit, names)):
            return "survey year", list(map(int, names))
    raise DataError(
        f"The surveys {listing(surveys)} must all be named by a year, or all by a date such as "
        "2024-01-31, and be in the unit of the wall. Rename or convert those columns."
    )


def with_wall_loss(frame: pd.DataFrame) -> tuple[pd.DataFrame, list[str]]:
    """Add the nominal less the measured thickness, if the table has one of each."""
    found = recognise(frame)
    walls, readings = (
        [(header, unit or "") for header, (quantity, unit) in found.items() if quantity == wanted]
        for wanted in (_WALL, _READING)
    )
    if len(walls) != 1 or len(readings) != 1:
        return frame, []
    [(wall, wall_unit)], [(reading, unit)] = walls, readings
    sizes = units_of(_WALL)
    scale = 1.0 if not wall_unit + unit else sizes.get(wall_unit, nan) / sizes.get(unit, nan)
    if (scale * as_numbers(frame[wall]) - as_numbers(frame[reading])).isna().all():
        return frame, []
    loss = wall_loss(frame[wall], frame[reading], scale)
    name = f"wall loss ({unit})" if unit else "wall loss"
    note = f"{name!r} is {wall!r} less {reading!r}."
    return frame.assign(**{name: loss.to_numpy()}), [note]


def wall_loss(wall: pd.Series, reading: pd.Series, scale: float) -> pd.Series:
    """A wall less what remains of it, in the reading's unit. ``scale`` takes the wall to that.

    A code for no value, or a slip of the unit or the decimal point, would pass for a sound wall.
    """
    whole, left = scale * require_numbers(wall), require_numbers(reading)
    if (wrong := ((left < 0) | (left > _IMPOSSIBLE * whole)).to_numpy()).any():
        raise DataError(
            f"Column {reading.name!r} is {left[wrong].iloc[0]:g} in {rows(left.index[wrong])}, "
            f"which cannot be what remains of {wall.name!r}. Correct those cells, or leave them "
            "empty."
        )
    return (whole - left).round(12)
