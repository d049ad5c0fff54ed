"""Thickness surveys: one row a reading, and the loss of wall that each shows."""

import re
from math import nan

import numpy as np
import pandas as pd

from symcorr.corrosion.quantities import QUANTITIES
from symcorr.corrosion.units import units_of
from symcorr.errors import listing
from symcorr.table.dates import is_date
from symcorr.table.frames import as_numbers, require_measurements
from symcorr.table.recognition import recognise

_WALL, _READING = QUANTITIES["wall_thickness"], QUANTITIES["remaining_thickness"]
# Most readings of a wall in service lie between these shares of its nominal thickness.
_THINNEST, _THICKEST = 0.6, 1.2


def by_reading(frame: pd.DataFrame) -> tuple[pd.DataFrame, list[str]]:
    """A row for each reading, if the columns named by years or dates hold a wall's thicknesses."""
    dates = [name for name in frame.columns if is_date(name)]
    surveys = dates or [name for name in frame.columns if re.fullmatch(r"(19|20)\d\d", name)]
    if len(surveys) < 2:
        return frame, []
    walls = [(name, unit) for name, (kind, unit) in recognise(frame).items() if kind == _WALL]
    readings = pd.concat([frame[name] for name in surveys])
    if len(walls) != 1:
        return frame, []
    [(wall, unit)] = walls
    if not _THINNEST < as_numbers(readings).median() / as_numbers(frame[wall]).median() < _THICKEST:
        return frame, []
    when = np.repeat(surveys if dates else list(map(int, surveys)), len(frame))
    added = {
        "survey date" if dates else "survey year": when,
        f"measured thickness ({unit})" if unit else "measured thickness": readings.to_numpy(),
    }
    long = pd.concat([frame.drop(columns=surveys)] * len(surveys)).assign(**added)
    return long, [f"The columns {listing(surveys)} are taken for measured thicknesses."]


def with_wall_loss(frame: pd.DataFrame) -> tuple[pd.DataFrame, list[str]]:
    """Add the nominal less the measured thickness, if no column gives an outcome already."""
    found = recognise(frame)
    walls, readings = (
        [(header, unit or "") for header, (quantity, unit) in found.items() if quantity == wanted]
        for wanted in (_WALL, _READING)
    )
    if len(walls) != 1 or len(readings) != 1 or any(q and q.outcome for q, _ in found.values()):
        return frame, []
    [(wall, wall_unit)], [(reading, unit)] = walls, readings
    sizes = units_of(_WALL)
    scale = 1.0 if not wall_unit + unit else sizes.get(wall_unit, nan) / sizes.get(unit, nan)
    if (scale * as_numbers(frame[wall]) - as_numbers(frame[reading])).isna().all():
        return frame, []
    whole, left = (require_measurements(frame[name], *found[name]) for name in (wall, reading))
    loss = scale * whole - left
    name = f"wall loss ({unit})" if unit else "wall loss"
    note = f"{name!r} is {wall!r} less {reading!r}."
    return frame.assign(**{name: loss.round(12).to_numpy()}), [note]
