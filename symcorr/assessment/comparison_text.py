"""A comparison in words."""

from __future__ import annotations

from typing import TYPE_CHECKING

import pandas as pd

from symcorr.assessment.ranking import FAILED, WORSE
from symcorr.errors import listing
from symcorr.explanation.physics import AGREES, CONTRADICTS, TOO_WEAK
from symcorr.models.equation import Equation
from symcorr.models.summary import WHERE, number

if TYPE_CHECKING:
    from symcorr.assessment.comparison import Comparison
    from symcorr.explanation.result import Explanation

_FEW_SITES = 15


def error_name(comparison: Comparison) -> str:
    """What the errors in the table are."""
    return f"RMSE of {'ln ' * (comparison.loss == 'log')}{comparison.best.target}"


def physics(explanation: Explanation | None) -> str:
    """A model's physics check in a few words."""
    if explanation is None or explanation.physics.empty:
        return ""
    verdicts = explanation.physics["verdict"]
    if (verdicts == CONTRADICTS).any():
        return f"{CONTRADICTS} on {listing(verdicts.index[verdicts == CONTRADICTS], most=3)}"
    agreeing = (verdicts == AGREES).sum()
    return f"{AGREES} on {agreeing} of {len(verdicts)}" if agreeing else TOO_WEAK


def sentences(comparison: Comparison) -> list[str]:
    """The recommendation, the formula if it is one, and what should temper it."""
    table, name, best = comparison.table, comparison.recommended, comparison.best
    assert best.validation
    lowest, where = table.index[0], WHERE[best.validation.scheme]
    if name == "mean":
        lines = [f"No model is measurably better than the mean {where}, so use the mean."]
    elif name == lowest:
        lines = [
            f"Recommended: {name}. Its error {where} is the lowest, and no simpler model's is near."
        ]
    else:
        lines = [
            f"Recommended: {name}, the simplest model whose error {where} "
            f"({number(table.at[name, 'rmse'])}) is within noise of the lowest "
            f"({lowest}, {number(table.at[lowest, 'rmse'])})."
        ]
    if name != "mean":
        lines += [*(best.description() if isinstance(best, Equation) else []), best.verdict]
    if table.at[name, "physics"].startswith(CONTRADICTS):
        lines.append(f"Check it before use: in the physics check it {table.at[name, 'physics']}.")
    if best.validation.sites < _FEW_SITES and (table["standing"] != WORSE).sum() > 1:
        units = "sites" if best.validation.scheme == "sites" else "points"
        lines.append(f"With {best.validation.sites} held-out {units}, only large differences show.")
    return lines


def cells(comparison: Comparison) -> pd.DataFrame:
    """The table as text."""
    rows = [
        [name, "", row["standing"], "", "", ""]
        if row["standing"] == FAILED
        else [
            f"{name}{' *' * (name == comparison.recommended)}",
            f"{row['rmse']:#.3g}".rstrip(".")
            + f" ± {number(row['stderr'], 2)}" * (row["stderr"] > 0),
            row["standing"],
            f"{row['size']:,}",
            f"{row['seconds']:.1f}",
            row["physics"],
        ]
        for name, row in comparison.table.iterrows()
    ]
    headers = ["model", error_name(comparison), "standing", "size", "seconds", "physics"]
    return pd.DataFrame(rows, columns=headers)


def notes(comparison: Comparison) -> list[str]:
    """How to read the table, each model's own note, and those on the data."""
    own = [f"{name}: {note}" for name, note in comparison.table["note"].items() if note]
    key = "* recommended. ± is a standard error over sites. Size counts nodes or weights."
    return [key, *own, " ".join(comparison.notes)]
