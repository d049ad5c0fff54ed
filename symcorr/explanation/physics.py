"""The physics check: each input's direction against what corrosion science expects of it."""

from collections.abc import Mapping

import pandas as pd

from symcorr.corrosion.expectations import Expectation
from symcorr.errors import DataError, unknown
from symcorr.table.columns import Column, find_header
from symcorr.table.expected import by_science

AGREES, CONTRADICTS, TOO_WEAK = "agrees", "contradicts", "too weak to say"

_WEAK = 0.05  # the share of the predictions' scatter below which a movement is no evidence

Expected = Mapping[str, str | int | None]
_SPELLINGS = {"+": "+", 1: "+", "-": "-", "−": "-", -1: "-"}


def expected_directions(
    target: Column, columns: Mapping[str, Column], own: Expected
) -> dict[str, Expectation]:
    """By column, what the science expects of this table, overruled by the user's ``own`` list."""
    if not isinstance(own, Mapping):
        raise DataError(f"expected= must be like {{'pH': '-', 't': '+'}}; got {own!r}.")
    found = by_science(target, columns)
    for given, direction in own.items():
        name = find_header(given, columns)
        if direction is None:
            found.pop(name, None)
        else:
            found[name] = _by_user(columns[name], direction)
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


def _by_user(column: Column, direction: str | int) -> Expectation:
    if column.levels:
        raise DataError(f"{column.name!r} is a category, so it has no direction to expect.")
    if direction not in _SPELLINGS:
        raise unknown(f"direction for {column.name!r}", direction, ("+", "-", None))
    return Expectation(_SPELLINGS[direction], "as you expect")


def _verdict(moved: pd.Series, expected: str) -> str:
    along, against = moved[["rise", "fall"] if expected == "+" else ["fall", "rise"]]
    if moved["direction"] == expected:
        return AGREES if along >= _WEAK else TOO_WEAK
    return CONTRADICTS if against >= _WEAK else TOO_WEAK
