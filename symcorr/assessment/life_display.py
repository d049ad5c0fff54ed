"""A ranking as people should see it: no figure is shown that the data cannot support."""

from __future__ import annotations

from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd

from symcorr.errors import DataError
from symcorr.expression.printing.rounding import to_figures
from symcorr.models.plots import new_axes, plain
from symcorr.models.summary import number

if TYPE_CHECKING:
    from matplotlib.axes import Axes

CAVEAT = "This is a screening aid, not a fitness-for-service assessment."
BEYOND = "beyond data"
_PLOTTED, _SPENT_APART = 20, 3
_LABEL_LENGTH = 28
_RED, _BLUE = "#b3261e", "#2b6a9e"
_WORDS: dict[str, Any] = {"va": "center", "size": "small"}
_PLATE = {"facecolor": "white", "edgecolor": "none", "pad": 1}


def check_ranking(ranking: object) -> pd.DataFrame:
    """The ranking itself, if it is one."""
    needed = {"asset", "age", "life", "life_conservative", "next_inspection", "status", "drivers"}
    needed |= {"damage", "measured", "limit"}
    if not (
        isinstance(ranking, pd.DataFrame) and needed <= set(ranking) and "cap" in ranking.attrs
    ):
        raise DataError("A ranking is the table from remaining_life, or some of its rows.")
    if ranking.empty:
        raise DataError("The ranking has no rows.")
    return ranking


def supported(ranking: pd.DataFrame) -> pd.DataFrame:
    """The ranking with a gap for each life that ends beyond the ages in the data.

    A conservative life that is short enough to set the next inspection always stays.
    """
    shown = ranking.copy()
    known = (ranking.attrs["horizon"] - ranking["age"]).clip(lower=0).to_numpy()
    for name, reach in [("life", known), ("life_conservative", _reach(ranking))]:
        lives = ranking[name].to_numpy()
        shown[name] = np.where(np.isfinite(lives) & (lives <= reach), lives, np.nan)
    return shown


def time_text(time: float) -> str:
    """A life or an interval, rounded down so that print never lengthens it."""
    if np.isnan(time):
        return BEYOND
    step = 10.0 ** min(np.floor(np.log10(time)) - 1, 0) if time > 0 else 1
    return number(np.floor(to_figures(time / step, 7)) * step, 7)


def overview(ranking: pd.DataFrame) -> str:
    """What the ranking comes to, in a sentence or two."""
    counts, first = ranking["status"].value_counts(), supported(ranking.head(1)).iloc[0]
    past, doubtful = counts.get("past limit", 0), counts.get("may be past limit", 0)
    unit, cap = ranking.attrs["time_unit"], ranking.attrs["cap"]
    soon = int((ranking["next_inspection"].between(0, cap, inclusive="neither")).sum())
    parts = [
        f"{past:,} {'is' if past == 1 else 'are'} past the limit, with no life left" * bool(past),
        f"{doubtful:,} may be past the limit" * bool(doubtful),
        f"{soon:,}{' more' * bool(past or doubtful)} {'needs' if soon == 1 else 'need'} "
        f"inspection in under {number(cap)} {unit}" * bool(soon),
    ]
    said = "; ".join(filter(None, parts)) or f"none needs inspection in under {number(cap)} {unit}"
    total = f"{len(ranking):,} asset{'s' * (len(ranking) != 1)}"
    return f"Of {total}, {said}. Most urgent: {first['asset']}."


def plot_life(ranking: pd.DataFrame, ax: Axes | None = None) -> Axes:
    """Draw the most urgent assets of a ranking from `remaining_life`, and return the axes.

    A bar is a conservative life and a dot a central one; an arrow marks one beyond the data.
    """
    top = _most_urgent(check_ranking(ranking))
    ax = ax or new_axes()
    places, known = np.arange(len(top)), top["life_conservative"].notna().to_numpy()
    reach = np.nan_to_num(_reach(top), posinf=2 * top.attrs["cap"])
    bars = np.where(known, top["life_conservative"], reach)
    central, beyond = top["life"].where(top["life"] > 0), top["life"].isna().to_numpy()
    end = 1.1 * np.nanmax([*bars, *central, top.attrs["cap"]])
    ax.barh(places, bars, 0.7, color=_BLUE, label="Conservative life")
    ax.hlines(places, bars, np.where(beyond, end, central), color="0.8", linewidth=1)
    ax.plot(central, places, "o", color="0.15", markersize=4, label="Central life")
    if beyond.any():
        ax.plot(np.full(beyond.sum(), end), places[beyond], ">", color="0.5", label="Beyond data")
    for place, status in enumerate(top["status"]):
        if status.endswith("past limit"):
            ax.text(end / 100, place, status, color=_RED, weight="bold", bbox=_PLATE, **_WORDS)
        elif not known[place]:
            ax.text(bars[place], place, "at least ", color="white", ha="right", **_WORDS)
    ax.set_yticks(places, [plain(name[:_LABEL_LENGTH]) for name in top["asset"]])
    ax.set(xlim=(0, 1.03 * end), ylim=(len(top) - 0.4, -0.6))
    ax.set_xlabel(f"Time from now until the limit ({top.attrs['time_unit']})")
    ax.legend(loc="lower center", bbox_to_anchor=(0.5, 1), ncols=3, frameon=False, fontsize="small")
    return ax


def _most_urgent(ranking: pd.DataFrame) -> pd.DataFrame:
    """The rows to draw. Many that have no life left share one, to leave room for the rest."""
    spent = np.flatnonzero(ranking["status"] == "past limit")
    shared = spent[_SPENT_APART:] if len(spent) > _SPENT_APART + 1 else spent[:0]
    top = supported(ranking.iloc[np.delete(np.arange(len(ranking)), shared[1:])[:_PLOTTED]])
    if len(shared) and shared[0] < _PLOTTED:
        top.iloc[shared[0], top.columns.get_loc("asset")] = f"{len(shared):,} more"
    return top


def _reach(ranking: pd.DataFrame) -> np.ndarray:
    """How far ahead a conservative life is shown."""
    return np.maximum(
        ranking.attrs["horizon"] - ranking["age"].to_numpy(), 2 * ranking.attrs["cap"]
    )
