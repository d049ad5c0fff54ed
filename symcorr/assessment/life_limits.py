"""Each asset's limit, in the unit of its damage. A unit is never guessed where that is unsafe."""

import re
from numbers import Real
from typing import TypeAlias

import numpy as np
import pandas as pd

from symcorr.assessment.life_growth import Law
from symcorr.corrosion.quantities import QUANTITIES
from symcorr.corrosion.units import assume_unit, canonical, conversion, split_header
from symcorr.errors import DataError, listing, unknown
from symcorr.models.summary import number
from symcorr.table.columns import Column, conform
from symcorr.table.frames import as_numbers, require_numbers, rows

Limit: TypeAlias = float | str | pd.Series

_WALL, _DEPTH = QUANTITIES["wall_thickness"], QUANTITIES["pit_depth"]
_AMOUNT = re.compile(r"\s*([0-9]*\.?[0-9]+(?:[eE][-+]?[0-9]+)?)\s*(\S*)\s*")


def limits_of(
    law: Law, table: pd.DataFrame, columns: dict[str, Column], limit: Limit, wall: str | None
) -> tuple[np.ndarray, list[str]]:
    """The limit of each row, and the sentences that say what it is. None exceeds the wall."""
    walls = walls_in(columns)
    if isinstance(limit, pd.Series):
        limits, notes = _given(table, limit), ["The limits are those given for each asset."]
    elif isinstance(limit, str) and limit in table:
        limits, notes = _from_column(law, table, columns[limit], [wall] if wall else walls)
    else:
        amount, unit = _read(limit)
        if unit == "%" and law.unit == "%":
            return np.full(len(table), min(amount, 100)), [f"The limit is {number(amount)} %."]
        if unit == "%" or (wall is not None and unit is None):
            share = amount / 100 if unit else amount
            return _share_of_wall(law, table, share, wall or _only(walls))
        amount *= _to_damage(law, unit) if unit else 1
        shown = law.unit or f"in the unit of {law.target.name!r}{' times years' * bool(law.rate)}"
        limits, notes = np.full(len(table), amount), [f"The limit is {number(amount, 6)} {shown}."]
    if law.target.holds("mass_loss", "mass_loss_rate"):
        return limits, notes
    for name in [wall] if wall else [w for w in walls if _may_bind(law, table, w, limits)]:
        thickness, assumed = _thickness(law, table, name)
        if (thinner := thickness < limits).any():
            limits = np.fmin(limits, thickness)
            notes += [
                f"In {rows(table.index[thinner])} the wall, {name!r}, is less and is the limit."
            ]
        notes += [each for each in assumed if each not in notes]
    return limits, notes


def walls_in(columns: dict[str, Column]) -> list[str]:
    """The columns that are recognised as wall thicknesses."""
    return [name for name, column in columns.items() if column.holds("wall_thickness")]


def converts(law: Law, unit: str) -> bool:
    """Whether an amount in this unit can be had in the unit of damage."""
    try:
        _to_damage(law, unit)
    except DataError:
        return False
    return True


def in_damage_unit(law: Law, table: pd.DataFrame, name: str) -> np.ndarray:
    """A column of depths or thicknesses. Without a unit it is taken for mm, if the damage is."""
    unit = split_header(name)[1]
    if unit is None and _damage_unit(law, "mm") != "mm":
        raise DataError(
            f"Damage is in {law.unit}, and {name!r} has no unit. Put its unit in the header, "
            f"as in '{name} (mm)'."
        )
    return require_numbers(table[name]).to_numpy() * _to_damage(law, unit or "mm")


def _may_bind(law: Law, table: pd.DataFrame, wall: str, limits: np.ndarray) -> bool:
    """Whether a wall might be thinner than the limit: by their units, or as bare numbers."""
    if law.target.holds("pit_depth") or (law.unit and split_header(wall)[1]):
        return law.unit != "%"
    return bool(as_numbers(table[wall]).between(limits / 10, limits, inclusive="left").any())


def _given(table: pd.DataFrame, limit: pd.Series) -> np.ndarray:
    limits = as_numbers(limit).to_numpy()
    if not (limit.index.equals(table.index) and np.all((limits > 0) & (limits < np.inf))):
        raise DataError(
            "A Series of limits needs the table's index, and a positive number in every row."
        )
    return limits


def _from_column(
    law: Law, table: pd.DataFrame, column: Column, walls: list[str]
) -> tuple[np.ndarray, list[str]]:
    """A column of limits. A required thickness limits the damage to the rest of the wall."""
    if column.holds("remaining_thickness"):
        raise DataError(
            f"{column.name!r} is what is left of the wall, not a limit on the damage. Give the "
            "depth that may be lost, or a column 'required thickness (mm)'."
        )
    limits, (_, *assumed) = _share_of_wall(law, table, 1.0, column.name)
    if not column.holds("required_thickness"):
        return limits, [f"The limit is {column.name!r}.", *assumed]
    wall = _only(walls)
    whole, _ = _share_of_wall(law, table, 1.0, wall)
    if (spent := whole <= limits).any():
        raise DataError(
            f"{column.name!r} is no less than {wall!r} in {rows(table.index[spent])}, so nothing "
            "may be lost there. Correct or remove those rows."
        )
    return whole - limits, [f"The limit is {wall!r} less {column.name!r}.", *assumed]


def _read(limit: float | str) -> tuple[float, str | None]:
    amount: float = np.nan
    unit: str | None = None
    if isinstance(limit, Real):
        amount = float(limit)
    elif isinstance(limit, str) and (match := _AMOUNT.fullmatch(limit)):
        amount, unit = float(match[1]), canonical(match[2]) or match[2] if match[2] else None
    if not 0 < amount < np.inf:
        shown = repr(limit) if np.isscalar(limit) else f"a {type(limit).__name__}"
        raise DataError(
            f"Cannot use {shown} as the limit. Give a positive number, one with its unit "
            "('6 mm'), a share of the wall ('80%'), or the name of a column of limits."
        )
    return amount, unit


def _only(walls: list[str]) -> str:
    if len(walls) != 1:
        found = f"several ({listing(map(repr, walls))})" if walls else "none"
        raise DataError(
            f"This limit needs one column of wall thickness, and the table has {found}. "
            "Name it with wall=."
        )
    return walls[0]


def _share_of_wall(
    law: Law, table: pd.DataFrame, share: float, wall: str
) -> tuple[np.ndarray, list[str]]:
    if share > 1:
        raise DataError(
            f"The limit would be {number(100 * share)} % of {wall!r}. Give a share of at most 1, "
            "such as 0.8 or '80%', or a depth with its unit, such as '6 mm'."
        )
    if law.time is None:
        raise DataError(
            "A limit on the wall needs each asset's age, to tell how much is lost already. "
            "Add a column of ages, and name it with time=."
        )
    thickness, assumed = _thickness(law, table, wall)
    conform(table, [Column(wall)])  # Refuses gaps, and names their rows.
    return share * thickness, [f"The limit is {number(100 * share)} % of {wall!r}.", *assumed]


def _thickness(law: Law, table: pd.DataFrame, wall: str) -> tuple[np.ndarray, list[str]]:
    """A column of thicknesses in the unit of damage, and what was assumed to get it."""
    if wall not in table:
        raise unknown("column", wall, list(table))
    thickness = in_damage_unit(law, table, wall)
    if (thickness <= 0).any():
        raise DataError(
            f"Column {wall!r} is not a positive thickness in {rows(table.index[thickness <= 0])}. "
            "Correct those cells."
        )
    notes = [] if split_header(wall)[1] else [assume_unit(wall, _WALL, thickness, "mm")]
    return thickness, notes + [f"{law.target.name!r} is assumed to be in mm."] * (not law.unit)


def _to_damage(law: Law, unit: str) -> float:
    """The factor from a unit to that of the damage."""
    by_mass = law.target.holds("mass_loss", "mass_loss_rate") and law.unit
    quantity = QUANTITIES["mass_loss"] if by_mass else _DEPTH
    return conversion(quantity, unit, _damage_unit(law, unit))[0]


def _damage_unit(law: Law, beside: str) -> str:
    """The unit of damage. Only shallow pits are taken for mm, and not ``beside`` inches.

    Losses come in µm as often.
    """
    if law.unit:
        return law.unit
    shallow_pits = law.target.holds("pit_depth") and not law.target.high > _DEPTH.high
    if shallow_pits and beside not in ("in", "mil"):
        return "mm"
    example = "'mm/y' or 'µm/y'" if law.rate else "'mm', 'µm' or 'in'"
    raise DataError(
        f"The header {law.target.name!r} gave no unit, so its damage cannot be set against a "
        f"thickness. Give it with unit=, such as {example}."
    )
