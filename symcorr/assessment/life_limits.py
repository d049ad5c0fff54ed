"""Each asset's limit, in the unit of its damage. A unit is never guessed where that is unsafe."""

import re
from numbers import Real

import numpy as np
import pandas as pd

from symcorr.assessment.life_growth import Law
from symcorr.corrosion.quantities import QUANTITIES
from symcorr.corrosion.units import assume_unit, canonical, conversion, split_header
from symcorr.errors import DataError, listing, unknown
from symcorr.models.summary import number
from symcorr.table.columns import Column, conform
from symcorr.table.frames import as_numbers, require_numbers, rows

_WALL, _DEPTH = QUANTITIES["wall_thickness"], QUANTITIES["pit_depth"]
_AMOUNT = re.compile(r"\s*([0-9]*\.?[0-9]+(?:[eE][-+]?[0-9]+)?)\s*(\S*)\s*")


def limits_of(
    law: Law, table: pd.DataFrame, walls: list[str], limit: float | str, wall: str | None
) -> tuple[np.ndarray, list[str]]:
    """The limit of each row, and the sentences that say what it is.

    ``walls`` are the columns recognised as wall thicknesses, and ``wall`` is the user's choice.
    """
    if isinstance(limit, str) and limit in table:
        return _share_of_wall(law, table, 1.0, limit)
    amount, unit = _read(limit)
    if unit == "%" and law.unit == "%":
        return np.full(len(table), min(amount, 100)), [f"The limit is {number(amount)} %."]
    if unit == "%" or (wall is not None and unit is None):
        return _share_of_wall(law, table, amount / 100 if unit else amount, wall or _only(walls))
    amount *= _to_damage(law, unit) if unit else 1
    shown = law.unit or f"in the unit of {law.target.name!r}{' times years' * bool(law.rate)}"
    limits, notes = np.full(len(table), amount), [f"The limit is {number(amount, 6)} {shown}."]
    if law.target.holds("mass_loss", "mass_loss_rate"):
        return limits, notes
    for name in [wall] if wall else [w for w in walls if _may_bind(law, table, w, amount)]:
        thickness, assumed = _thickness(law, table, name)
        if (thinner := thickness < limits).any():
            limits = np.fmin(limits, thickness)
            notes += [
                f"In {rows(table.index[thinner])} the wall, {name!r}, is less and is the limit."
            ]
        notes += assumed
    return limits, notes


def in_damage_unit(law: Law, table: pd.DataFrame, name: str) -> np.ndarray:
    """A column of depths or thicknesses. Without a unit it is taken for mm, if the damage is."""
    unit = split_header(name)[1]
    if unit is None and _damage_unit(law) != "mm":
        raise DataError(
            f"Damage is in {law.unit}, and {name!r} has no unit. Put its unit in the header, "
            f"as in '{name} (mm)'."
        )
    return require_numbers(table[name]).to_numpy() * _to_damage(law, unit or "mm")


def _may_bind(law: Law, table: pd.DataFrame, wall: str, limit: float) -> bool:
    """Whether a wall might be thinner than the limit: by their units, or as bare numbers."""
    if law.target.holds("pit_depth") or (law.unit and split_header(wall)[1]):
        return law.unit != "%"
    return bool(as_numbers(table[wall]).between(limit / 10, limit, inclusive="left").any())


def _read(limit: float | str) -> tuple[float, str | None]:
    amount: float = np.nan
    unit: str | None = None
    if isinstance(limit, Real):
        amount = float(limit)
    elif isinstance(limit, str) and (match := _AMOUNT.fullmatch(limit)):
        amount, unit = float(match[1]), canonical(match[2]) or match[2] if match[2] else None
    if not 0 < amount < np.inf:
        raise DataError(
            f"Cannot use {limit!r} as the limit. Give a positive number, one with its unit "
            "('6 mm'), a share of the wall ('80%'), or the name of a column of limits."
        )
    return amount, unit


def _only(walls: list[str]) -> str:
    if len(walls) != 1:
        found = f"several ({listing(map(repr, walls))})" if walls else "none"
        raise DataError(
            f"A share of the wall needs one column of wall thickness, and the table has {found}. "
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
            "A share of the wall needs each asset's age, to tell how much is lost already. "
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
    return conversion(quantity, unit, _damage_unit(law))[0]


def _damage_unit(law: Law) -> str:
    """The unit of damage. Only shallow pits are taken for mm: losses come in µm as often."""
    if law.unit:
        return law.unit
    if law.target.holds("pit_depth") and not law.target.high > _DEPTH.high:
        return "mm"
    example = "'mm/y' or 'µm/y'" if law.rate else "'mm' or 'µm'"
    raise DataError(
        f"The header {law.target.name!r} gave no unit, so its damage cannot be set against a "
        f"thickness. Give it with unit=, such as {example}."
    )
