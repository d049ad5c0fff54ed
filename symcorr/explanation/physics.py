"""The physics check: each input's direction against what corrosion science expects of it."""

from collections.abc import Mapping

import pandas as pd

from symcorr.corrosion.expectations import Expectation, environment_of, expectations
from symcorr.corrosion.names import words
from symcorr.errors import DataError, unknown
from symcorr.table.columns import Column

AGREES, CONTRADICTS, TOO_WEAK = "agrees", "contradicts", "too weak to say"

#: Movements below this share of the predictions' scatter are no evidence either way.
WEAK = 0.05

Expected = Mapping[str, str | int | None]
_SPELLINGS = {"+": "+", 1: "+", "-": "-", "−": "-", -1: "-"}


def expected_directions(
    target: Column, columns: Mapping[str, Column], own: Expected
) -> dict[str, Expectation]:
    """By column, what the science expects of this table, overruled by the user's ``own`` list."""
    found = {}
    if target.quantity:
        known = {name: c.quantity.name for name, c in columns.items() if c.quantity}
        present = {*known.values(), *("soil_class" for name in columns if "soil" in words(name))}
        general = expectations(target.quantity, environment_of(target.quantity, present))
        found = {
            name: general[quantity]
            for name, quantity in known.items()
            # A potential written without its minus sign runs the other way.
            if quantity in general and not (quantity == "pipe_potential" and columns[name].low >= 0)
        }
    for name, direction in own.items():
        if name not in columns:
            raise unknown("column in expected=", name, columns)
        if direction is None:
            found.pop(name, None)
        elif columns[name].levels:
            raise DataError(f"{name!r} is a category, so it has no direction to expect.")
        elif direction in _SPELLINGS:
            found[name] = Expectation(_SPELLINGS[direction], "as you expect")
        else:
            raise unknown(f"direction for {name!r}", direction, ("+", "-", None))
    return found


def check(movements: pd.DataFrame, expected: Mapping[str, Expectation]) -> pd.DataFrame:
    """For each input of which something is expected: ``expected, found, verdict, reason``."""
    rows = {
        name: (want.direction, moved["direction"], _verdict(moved, want.direction), want.reason)
        for name, moved in movements.dropna().iterrows()
        if (want := expected.get(name))
    }
    return pd.DataFrame.from_dict(
        rows, orient="index", columns=["expected", "found", "verdict", "reason"]
    )


def _verdict(moved: pd.Series, expected: str) -> str:
    along, against = moved[["rise", "fall"] if expected == "+" else ["fall", "rise"]]
    if moved["direction"] == expected:
        return AGREES if along >= WEAK else TOO_WEAK
    return CONTRADICTS if against >= WEAK else TOO_WEAK
