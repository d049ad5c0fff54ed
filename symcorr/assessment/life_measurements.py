"""Which of a table's columns say how much damage an asset has. None is passed over in silence."""

import numpy as np
import pandas as pd

from symcorr.assessment.life_growth import Law
from symcorr.assessment.life_limits import converts, in_damage_unit, walls_in
from symcorr.corrosion.names import is_derived, words
from symcorr.corrosion.units import conversion
from symcorr.errors import DataError, listing
from symcorr.table.columns import Column
from symcorr.table.frames import require_numbers

_MEASURES_OF_DAMAGE = (
    "pit_depth",
    "thickness_loss",
    "mass_loss",
    "remaining_thickness",
    "corrosion_rate",
    "mass_loss_rate",
)
_SMALL_LENGTHS = ("mm", "µm", "mil", "in")
_OF_THE_SITE = {"m", "ft", "feet", "burial", "buried", "cover", "water", "soil", "trench", "well"}


def measurements(
    law: Law, table: pd.DataFrame, columns: dict[str, Column]
) -> tuple[dict[str, np.ndarray], list[str]]:
    """The measured columns with their gaps, and the names of other damage that is not used.

    The target is as the table gives it, and the others are in the unit of damage. Beside the
    target, a remaining thickness counts too, as does a depth or a loss beside a rate.
    """
    target, walls = law.target.name, walls_in(columns)
    others = [column for column in columns.values() if _is_other_damage(law, column)]
    readable = [column for column in others if _is_readable(law, column, walls)]
    found = {}
    if target in table:
        found[target] = require_numbers(table[target]).to_numpy()
        readable = [c for c in readable if law.rate or c.holds("remaining_thickness")]
    elif len(others) == 1 and (factor := _to_rate(law, others[0])):
        return {target: factor * require_numbers(table[others[0].name]).to_numpy()}, []
    elif len(others) > 1 or others != readable:
        names = listing(repr(column.name) for column in others)
        raise DataError(
            f"The table has {names}, but not the model's {target!r}. Give the measurement as a "
            f"column {target!r}, in that one's unit, or remove it to use the law alone."
        )
    for column in readable:
        values = in_damage_unit(law, table, column.name)
        if column.holds("remaining_thickness"):
            values = np.maximum(in_damage_unit(law, table, walls[0]) - values, 0)
        found[column.name] = values
    return found, [column.name for column in others if column.name not in found]


def _to_rate(law: Law, column: Column) -> float | None:
    """The factor to the target's unit, for a column of the same kind of rate."""
    quantity = law.target.quantity
    if law.rate and quantity and column.quantity == quantity and column.unit and law.target.unit:
        return conversion(quantity, column.unit, law.target.unit)[0]
    return None


def _is_other_damage(law: Law, column: Column) -> bool:
    """Whether a column that is neither the target nor an input may be a measure of damage."""
    name, said = column.name, set(words(column.name))
    if name == law.target.name or name in law.model.inputs:
        return False
    if name.casefold() == law.target.name.casefold():
        return True
    if column.levels or is_derived(name) or ("depth" in said and _of_the_site(said)):
        return False
    if column.quantity:
        return column.holds(*_MEASURES_OF_DAMAGE)
    return "depth" in said or ("measured" in said and column.unit in _SMALL_LENGTHS)


def _of_the_site(said: set[str]) -> bool:
    """Whether a depth is that at which the asset lies."""
    return bool(said & _OF_THE_SITE) and "pit" not in said


def _is_readable(law: Law, column: Column, walls: list[str]) -> bool:
    if not (column.quantity and column.unit and converts(law, column.unit)):
        return False
    return len(walls) == 1 if column.holds("remaining_thickness") else column.quantity.cumulative
