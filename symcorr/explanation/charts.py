"""The kinds of chart that explanations and comparisons share."""

from __future__ import annotations

from itertools import cycle
from textwrap import fill
from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd

from symcorr.errors import DataError
from symcorr.models.plots import new_axes, plain
from symcorr.models.summary import number

if TYPE_CHECKING:
    from matplotlib.axes import Axes

RED, BLUE, AMBER, GREY = "#c5402f", "#2f6db0", "#e0a030", "#8c8c8c"

# Okabe and Ito's colours, which colour-blind readers can tell apart, and then two dark ones.
_COLOURS = (
    *("#0072b2", "#e69f00", "#009e73", "#cc79a7", "#56b4e9", "#d55e00", "#555555", "#f0e442"),
    *("#882255", "#332288"),
)
_MARKERS = "osD^vP*X<"
_LETTERS_ACROSS = 60  # what fits under grouped bars without a slant
_SLANT: dict[str, Any] = {"rotation": 30, "ha": "right", "rotation_mode": "anchor"}


def row_axes(ax: Axes | None, labels: list[str], extra: float = 0) -> Axes:
    """Axes with a line for each label, from the top down, in a new figure as tall as they need."""
    ax = ax or new_axes(6.4, 1.3 + extra + 0.3 * max(len(labels), 3))
    ax.set_yticks(range(len(labels)), map(plain, labels))
    ax.set_ylim(len(labels) - 0.4, -0.6)
    ax.tick_params(axis="y", length=0)
    ax.spines[["top", "right"]].set_visible(False)
    return ax


def grouped_bars(
    table: pd.DataFrame, ax: Axes | None, limit: float, hollow: pd.DataFrame | None = None
) -> Axes:
    """A group for each row of a table of percentages, with a bar for each column.

    A bar longer than ``limit`` would flatten the rest, so it is cut there and shows its value.
    """
    from matplotlib.patches import Patch

    ax = ax or new_axes(np.clip(2.5 + 0.16 * table.size, 7.5, 11), 4.2)
    width, keys = 0.8 / max(table.shape[1], 1), []
    for place, ((name, values), colour) in enumerate(zip(table.items(), cycle(_COLOURS))):
        at = np.arange(len(table)) - 0.4 + (place + 0.5) * width
        faces = colour if hollow is None else np.where(hollow[name], "white", colour)
        heights = values.clip(-limit, limit)
        bars = ax.bar(
            at, heights, 0.85 * width, color=faces, edgecolor=colour, linewidth=values != 0
        )
        cut = [f"{number(size)} %" if size > limit else "" for size in values.abs()]
        ax.bar_label(bars, cut, padding=3, rotation=90, fontsize="small")
        keys.append(Patch(color=colour, label=plain(str(name))))
    ax.margins(y=0.22 if (table.abs() > limit).any(axis=None) else 0.05)
    _mark_groups(ax, [plain(str(label)) for label in table.index])
    ax.legend(handles=keys, loc="upper left", bbox_to_anchor=(1, 1), frameon=False)
    return ax


def radar(percentages: pd.DataFrame, ax: Axes | None, title: str) -> Axes:
    """A spoke for each row of the table, and a ring for each column."""
    from matplotlib.ticker import MaxNLocator

    if (spokes := len(percentages)) < 3:
        raise DataError(f"A radar needs three spokes, and there are {spokes}. Plot the bars.")
    ax = ax or new_axes(6.6, 6.2, projection="polar")
    if ax.name != "polar":
        raise DataError("A radar needs polar axes: make them with projection='polar'.")
    angles = np.linspace(0, 2 * np.pi, spokes + 1)
    styles = zip(cycle(_COLOURS), cycle(_MARKERS))
    rings = [
        ax.plot(angles, [*values, values.iloc[0]], color=colour, marker=marker, markersize=4)[0]
        for (_, values), (colour, marker) in zip(percentages.items(), styles, strict=False)
    ]
    _mark_spokes(ax, angles[:-1], [plain(str(label)) for label in percentages.index])
    ax.set_ylim(bottom=0)
    ax.yaxis.set(major_locator=MaxNLocator(4, prune="lower"), major_formatter="{x:g} %")
    ax.tick_params(axis="y", labelsize="small", labelcolor="0.35")
    ax.set_title(title, pad=14)
    names = [plain(str(name)) for name in percentages]
    ax.legend(rings, names, loc="upper center", bbox_to_anchor=(0.5, -0.1), ncols=4, frameon=False)
    return ax


def _mark_groups(ax: Axes, labels: list[str]) -> None:
    crowded = len(labels) * max(map(len, labels), default=0) > _LETTERS_ACROSS
    ax.set_xticks(range(len(labels)), labels, **(_SLANT if crowded else {}))
    ax.axhline(0, color="0.2", linewidth=0.8)
    for group in range(1, len(labels), 2):
        ax.axvspan(group - 0.5, group + 0.5, color="0.96", zorder=0)
    ax.set_xlim(-0.5, max(len(labels), 1) - 0.5)
    ax.spines[["top", "right"]].set_visible(False)


def _mark_spokes(ax: Axes, angles: np.ndarray, labels: list[str]) -> None:
    ax.set(theta_offset=np.pi / 2, theta_direction=-1, rlabel_position=-180 / len(labels))
    ax.set_xticks(angles, [fill(label, 11, break_long_words=False) for label in labels])
    for label, side in zip(ax.get_xticklabels(), np.sin(angles).round(3), strict=True):
        label.set_horizontalalignment("left" if side > 0 else "right" if side < 0 else "center")
    ax.grid(color="0.85")
    ax.spines["polar"].set_color("0.7")
