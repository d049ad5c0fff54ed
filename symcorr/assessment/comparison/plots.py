"""A comparison's plots."""

from __future__ import annotations

from collections.abc import Callable
from typing import TYPE_CHECKING

import numpy as np
import pandas as pd

from symcorr.assessment.comparison.ranking import WORSE
from symcorr.assessment.comparison.sentences import error_name
from symcorr.explanation import charts
from symcorr.explanation.charts import BLUE, GREY, RED
from symcorr.explanation.side_by_side import plot_explanations
from symcorr.models.loss import on_scale
from symcorr.models.plots import plain
from symcorr.models.summary import number

if TYPE_CHECKING:
    from matplotlib.axes import Axes

    from symcorr.assessment.comparison.result import Comparison

_SCORES = {"mse": "MSE", "mae": "MAE", "p90": "90th percentile"}
_WORST_SHOWN = 2.0  # times the mean's error; one wild model must not flatten the rest


def errors(comparison: Comparison, ax: Axes | None) -> Axes:
    """Each model's held-out error and its standard error."""
    table = comparison.table.dropna(subset="rmse")
    labels = [f"{name} ({size:,})" for name, size in table["size"].items()]
    ax = charts.row_axes(ax, labels, extra=0.3)
    edge = _WORST_SHOWN * table.at["mean", "rmse"]
    chosen, worse = table.index == comparison.recommended, table["standing"] == WORSE
    for label, rows, colour, marker in [
        ("recommended", chosen, RED, "D"),
        ("within noise of the lowest", ~chosen & ~worse, BLUE, "o"),
        ("measurably worse", worse, GREY, "s"),
    ]:
        if (at := np.flatnonzero(rows & (table["rmse"] <= edge))).size:
            shown = table.iloc[at].fillna({"stderr": 0})
            ax.errorbar(shown["rmse"], at, None, shown["stderr"], marker, color=colour, label=label)
    for line in np.flatnonzero(table["rmse"] > edge).tolist():
        text = f"{number(table['rmse'].iloc[line])} →"
        ax.text(1, line, text, transform=ax.get_yaxis_transform(), ha="right", va="center")
    ax.axvline(table["rmse"].iloc[0], color="0.75", linewidth=0.8, zorder=0)
    ax.grid(axis="y", color="0.93")
    ax.set_xlabel(plain(f"Held-out {error_name(comparison)}, ± one standard error"))
    ax.set_ylabel("Model (size)")
    ax.legend(loc="lower right", bbox_to_anchor=(1, 1), ncols=3, frameon=False, fontsize="small")
    return ax


def bars(comparison: Comparison, ax: Axes | None) -> Axes:
    """Four errors of each model, as shares of the mean's."""
    ax = charts.grouped_bars(_relative(comparison), ax, 100 * _WORST_SHOWN)
    ax.axhline(100, color="0.2", linewidth=0.8, linestyle="--")
    ax.set_ylim(bottom=0)
    ax.set_ylabel("Held-out error (% of the mean's)")
    ax.set_title("Lower is better; the dashed line is using no model")
    return ax


def radar(comparison: Comparison, ax: Axes | None) -> Axes:
    """How much of each of the mean's four errors each model removes."""
    removed = (100 - _relative(comparison)).clip(lower=0)
    return charts.radar(removed, ax, "Share of the mean's held-out error removed")


def importance(comparison: Comparison, ax: Axes | None) -> Axes:
    """What drives each model, and which way."""
    drivers = {name: each for name, each in comparison.explanations.items() if name != "mean"}
    return plot_explanations(drivers, "bars", ax)


KINDS: dict[str, Callable[[Comparison, Axes | None], Axes]] = {
    draw.__name__: draw for draw in (errors, bars, radar, importance)
}


def _relative(comparison: Comparison) -> pd.DataFrame:
    table = comparison.scores[list(_SCORES)].rename(columns=_SCORES)
    table.insert(0, on_scale("RMSE", comparison.loss), comparison.table["rmse"])
    return (100 * table / table.loc["mean"]).drop(index="mean").T
