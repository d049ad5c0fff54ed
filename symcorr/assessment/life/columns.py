"""What the columns of a table of assets hold, where a misreading would give a wrong life."""

from dataclasses import replace

import pandas as pd

from symcorr.corrosion.names import words
from symcorr.corrosion.quantities import QUANTITIES, Quantity
from symcorr.errors import DataError
from symcorr.models.model import Model
from symcorr.table.columns import Column, describe

#: Words that make a header that of a limit.
OF_A_LIMIT = frozenset({"allowable", "allowed", "limit", "permissible", "permitted"})

_OF_DAMAGE = {"allowance", "depth", "loss", "penetration"}
_OF_A_THICKNESS = {"thickness", "thk", "wall", "wt"}
_AT_LEAST = {"mawt", "min", "minimum", "required", "retirement", "tmin"}


def columns_of_assets(
    table: pd.DataFrame, model: Model, time: str | None, wall: str | None
) -> dict[str, Column]:
    """Each column, described. The user and the model know better than a header's neighbours.

    Beside a diameter, ``t`` would be taken for a wall thickness although it is the age.
    """

    def quantity(column: Column) -> Quantity | None:
        if column.name == wall:
            return QUANTITIES["wall_thickness"]
        if column.name == time and column.holds("wall_thickness"):
            return QUANTITIES["exposure_time"]
        if column.holds("remaining_thickness"):
            return column.quantity
        return model.columns.get(column.name, column).quantity or column.quantity

    return {name: replace(each, quantity=quantity(each)) for name, each in describe(table).items()}


def must_remain(limit: Column) -> bool:
    """Whether a column of limits is the thickness that must remain, or the damage allowed.

    One taken for the other turns a spent wall into a sound one, so a header must say which.
    """
    said = set(words(limit.name))
    if limit.holds("remaining_thickness"):
        raise DataError(
            f"{limit.name!r} is what is left of the wall, not a limit on the damage. Give the "
            "depth that may be lost, or a column 'required thickness (mm)'."
        )
    if said & _OF_DAMAGE:
        return False
    if limit.holds("required_thickness") or said & _AT_LEAST:
        return True
    is_damage = limit.quantity and limit.quantity.cumulative
    if is_damage or limit.holds("wall_thickness", "corrosion_allowance"):
        return False
    if said & OF_A_LIMIT and not said & _OF_A_THICKNESS:
        return False
    raise DataError(
        f"Is {limit.name!r} the depth that may be lost, or the thickness that must remain? Say so "
        "in its header, as in 'allowable depth (mm)' or 'required thickness (mm)'."
    )
