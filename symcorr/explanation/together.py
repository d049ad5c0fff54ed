"""Several models side by side: grouped bars and radar charts."""

from __future__ import annotations

from collections.abc import Mapping
from itertools import cycle
from textwrap import fill
from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd

from symcorr.errors import DataError, unknown
from symcorr.explanation.trust import shares
from symcorr.models.plots import plain

if TYPE_CHECKING:
    from matplotlib.axes import Axes

    from symcorr.explanation.result import Explanation

# Okabe and Ito's colours, which colour-blind readers can tell apart.
_COLOURS = ("#0072b2", "#e69f00", "#009e73", "#cc79a7", "#56b4e9", "#d55e00", "#555555", "#f0e442")
_MARKERS = "osD^vP*X<"


def plot_explanations(
    explanations: Mapping[str, Explanation],
    kind: str = "bars",
    ax: Axes | None = None,
    most: int = 10,
) -> Axes:
    """Draw several models' or methods' shares of importance together, and return the axes.

    Parameters
    ----------
    explanations : dict
        Each explanation under the name to show for it.
    kind : {"bars", "radar"}
        A bar points down where the prediction falls as the input rises, and is hollow where the
        input has no one direction.
    ax : Axes, optional
        Polar for a radar.
    most : int
        How many inputs to show.
    """
    if kind not in ("bars", "radar"):
        raise unknown("kind of plot", kind, ("bars", "radar"))
    share = pd.DataFrame({name: 100 * shares(e.importance) for name, e in explanations.items()})
    share = share.fillna(0).loc[lambda table: table.sum(axis=1).nlargest(most).index]
    if kind == "radar":
        ax = radar(share, ax, "{x:g} %")
        ax.set_title("Share of importance", pad=24)
        return ax
    ways = pd.DataFrame({name: e.direction for name, e in explanations.items()}).loc[share.index]
    hollow = ways.notna() & ~ways.isin(["+", "-"])
    ax = grouped_bars(share.mask(ways == "-", -share), ax, hollow)
    ax.yaxis.set_major_formatter(lambda value, _: f"{abs(value):g}")
    ax.set_ylabel("Share of importance (%)")
    key = "As an input rises, the prediction rises (bar up) or falls (bar down)"
    ax.set_title(key + "; hollow: no one direction" * bool(hollow.any(axis=None)), size="medium")
    return ax


def grouped_bars(table: pd.DataFrame, ax: Axes | None, hollow: pd.DataFrame | None = None) -> Axes:
    """A group for each row of the table, with a bar for each column."""
    from matplotlib import patches, pyplot

    size = (np.clip(2.5 + 0.16 * table.size, 7.5, 11), 4.2)
    ax = ax or pyplot.subplots(figsize=size, layout="constrained")[1]
    width, keys = 0.8 / max(table.shape[1], 1), []
    for place, ((name, values), colour) in enumerate(zip(table.items(), cycle(_COLOURS))):
        at = np.arange(len(table)) - 0.4 + (place + 0.5) * width
        faces = colour if hollow is None else np.where(hollow[name], "white", colour)
        ax.bar(at, values, 0.85 * width, color=faces, edgecolor=colour, linewidth=values != 0)
        keys.append(patches.Patch(color=colour, label=plain(str(name))))
    labels = [plain(str(label)) for label in table.index]
    crowded = sum(map(len, labels)) > 70
    slant: dict[str, Any] = {"rotation": 30, "ha": "right", "rotation_mode": "anchor"}
    ax.set_xticks(range(len(table)), labels, **(slant if crowded else {}))
    ax.axhline(0, color="0.2", linewidth=0.8)
    for group in range(1, len(table), 2):
        ax.axvspan(group - 0.5, group + 0.5, color="0.96", zorder=0)
    ax.set_xlim(-0.5, max(len(table), 1) - 0.5)
    ax.spines[["top", "right"]].set_visible(False)
    ax.legend(handles=keys, loc="upper left", bbox_to_anchor=(1, 1), frameon=False)
    return ax


def radar(table: pd.DataFrame, ax: Axes | None, ticks: str) -> Axes:
    """A spoke for each row of the table, and a ring for each column. ``ticks`` is a format."""
    from matplotlib import pyplot, ticker

    if len(table) < 3:
        raise DataError(f"A radar needs three spokes, and there are {len(table)}. Plot the bars.")
    if ax is None:
        figure = pyplot.figure(figsize=(6.6, 6.2))
        ax = figure.add_axes((0.19, 0.21, 0.62, 0.66), projection="polar")
    if ax.name != "polar":
        raise DataError("A radar needs polar axes: make them with projection='polar'.")
    angles = np.linspace(0, 2 * np.pi, len(table) + 1)
    rings = [
        ax.plot(angles, [*values, values.iloc[0]], color=colour, marker=marker, markersize=4)[0]
        for (_, values), colour, marker in zip(table.items(), cycle(_COLOURS), cycle(_MARKERS))
    ]
    ax.set(theta_offset=np.pi / 2, theta_direction=-1, rlabel_position=-180 / len(table))
    ax.set_xticks(
        angles[:-1], [fill(plain(str(label)), 11, break_long_words=False) for label in table.index]
    )
    for label, side in zip(ax.get_xticklabels(), np.sin(angles).round(3), strict=False):
        label.set_horizontalalignment("left" if side > 0 else "right" if side < 0 else "center")
    ax.set_ylim(bottom=0)
    ax.yaxis.set(major_locator=ticker.MaxNLocator(4, prune="lower"), major_formatter=ticks)
    ax.tick_params(axis="y", labelsize="small", labelcolor="0.35")
    ax.grid(color="0.85")
    ax.spines["polar"].set_color("0.7")
    names = [plain(str(name)) for name in table]
    ax.legend(rings, names, loc="upper center", bbox_to_anchor=(0.5, -0.1), ncols=4, frameon=False)
    return ax
