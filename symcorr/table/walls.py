"""The loss of wall, from a survey that gives only thicknesses."""

from math import nan

import pandas as pd

from symcorr.corrosion.quantities import QUANTITIES
from symcorr.corrosion.units import units_of
from symcorr.table.frames import as_numbers
from symcorr.table.recognition import recognise

_WALL, _READING = QUANTITIES["wall_thickness"], QUANTITIES["remaining_thickness"]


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
    loss = scale * as_numbers(frame[wall]) - as_numbers(frame[reading])
    if loss.isna().all():
        return frame, []
    name = f"wall loss ({unit})" if unit else "wall loss"
    note = f"{name!r} is {wall!r} less {reading!r}."
    return frame.assign(**{name: loss.round(12).to_numpy()}), [note]
