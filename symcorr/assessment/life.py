"""Remaining life: how long until each asset's damage reaches its limit, and which comes first."""

from math import inf
from numbers import Real

import numpy as np
import pandas as pd

from symcorr.assessment.life_assets import Assets
from symcorr.assessment.life_growth import Law
from symcorr.assessment.life_limits import Limit, limits_of
from symcorr.errors import DataError, listing
from symcorr.files import PathLike
from symcorr.models.model import Model
from symcorr.table.columns import Column, describe
from symcorr.table.frames import FILE_ROW, as_labels
from symcorr.table.labels import names_label, names_site
from symcorr.table.reading import as_frame

CAP_YEARS = 5


def remaining_life(
    model: Model,
    data: pd.DataFrame | PathLike,
    limit: Limit,
    *,
    wall: str | None = None,
    rate: str | None = None,
    cap: float | None = None,
    time: str | None = None,
    unit: str | None = None,
) -> pd.DataFrame:
    """Rank assets by the time until their damage reaches a limit.

    Where the table holds the model's target, the law is scaled to pass through that measurement.
    This is a screening aid, not a fitness-for-service assessment.

    Parameters
    ----------
    model
        A validated model of a pit depth, a loss or a corrosion rate.
    data
        One row for each asset, with the model's inputs and its present age.
    limit
        A number in the unit of damage; text with a unit (``"6 mm"``); a share of the wall
        (``"80%"``, or ``0.8`` with ``wall``); the name of a column of limits, or of the required
        thickness; or a Series of limits. If the table has a wall thickness, no limit exceeds it.
    wall
        The column of wall thicknesses, if its header does not say so.
    rate
        For a model of a rate: ``"mean"`` (the loss so far over the age) or ``"instantaneous"``.
    cap
        The longest time to the next inspection, in the unit of the ages. Five years by default.
    time
        The column of ages, if its header does not say so.
    unit
        The unit of the model's target, if its header gave none.

    Returns
    -------
    DataFrame
        On ``data``'s index, most urgent first. ``life``, ``life_conservative`` and
        ``next_inspection`` count from now, in the unit of the ages. ``status`` says how to read
        them: under ``"beyond data"``, ``life`` is an extrapolation, fit only for ranking.
        ``drivers`` names what raises the asset's risk. ``asset``, ``age``, ``damage``,
        ``measured`` and ``limit`` are what the figures start from, and ``attrs["notes"]`` lists
        what was assumed.
    """
    if not isinstance(model, Model):
        raise DataError(f"Give a fitted model, not {type(model).__name__}. See symcorr.load.")
    table = as_frame(data)
    if not len(table):
        raise DataError("The table has no rows. Give one row for each asset.")
    columns = describe(table)
    law = Law.of(model, _time_column(model, columns, time), rate, unit)
    cap = CAP_YEARS * law.year if cap is None else cap
    if not (isinstance(cap, Real) and 0 < cap < inf):
        raise DataError(f"cap must be a positive time, in {law.time_unit}; got {cap!r}.")
    assets = Assets.of(law, table, columns)
    limits, notes = limits_of(law, table, columns, limit, wall)
    life, conservative = assets.lives(limits)
    ranking = pd.DataFrame(
        {
            "asset": _labels(table, columns, model),
            "life": life,
            "life_conservative": conservative,
            "next_inspection": np.minimum(conservative / 2, cap),
            "status": assets.status(life, conservative),
            "drivers": assets.drivers(),
            "age": assets.ages,
            "damage": assets.damage,
            "measured": assets.measured,
            "limit": limits,
        },
        index=table.index,
    )
    ranking.attrs = {"time_unit": law.time_unit, "unit": law.unit, "horizon": law.horizon}
    ranking.attrs |= {"cap": cap, "notes": [*notes, *assets.notes()], "verdict": model.verdict}
    return ranking.iloc[np.lexsort([-assets.damage / limits, life, conservative])]


def _time_column(model: Model, columns: dict[str, Column], name: str | None) -> Column | None:
    """The column of ages: the model's own if it has one, or else the table's."""
    if name in model.columns:
        return model.columns[name]
    ages = [column for column in model.columns.values() if column.holds("exposure_time")]
    if name is not None:
        if ages:
            raise DataError(f"The model's age is {ages[0].name!r}, not {name!r}. Leave time= out.")
        return Column(name, unit=columns[name].unit if name in columns else None)
    ages = ages or [column for column in columns.values() if column.holds("exposure_time")]
    if len(ages) > 1:
        names = listing(repr(column.name) for column in ages)
        raise DataError(f"Several columns could be the age: {names}. Name one with time=.")
    return ages[0] if ages else None


def _labels(table: pd.DataFrame, columns: dict[str, Column], model: Model) -> list[str]:
    """What to call each asset: the identifier that best tells them apart, or else its row."""
    word = "row " if table.index.name == FILE_ROW else "index " * (table.index.dtype.kind == "i")
    places = [f"{word}{label}" for label in table.index]
    texts = [name for name in columns if columns[name].levels and table[name].notna().all()]
    named = [as_labels(table[name]) for name in texts if names_site(name) or names_label(name)]
    if not named and table.index.dtype.kind == "i":
        unread = (table[name] for name in texts if name not in model.offered)
        named = [as_labels(each) for each in unread if each.is_unique]
    if not named:
        return places
    labels = max(named, key=pd.Series.nunique)
    return [
        f"{label} ({place})" if shared else label
        for label, place, shared in zip(labels, places, labels.duplicated(keep=False), strict=True)
    ]
