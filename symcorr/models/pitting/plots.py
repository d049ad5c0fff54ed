"""A pitting model's evidence, plotted. Each plot draws on the axes that it is given."""

from __future__ import annotations

from typing import TYPE_CHECKING

import numpy as np

from symcorr.errors import DataError
from symcorr.models.plots import plain
from symcorr.models.summary import WHERE

if TYPE_CHECKING:
    from matplotlib.axes import Axes

    from symcorr.models.pitting.model import PittingModel

_COLOURS = {"Kept": "C0", "Redundant": "C1", "Too weak": "0.6"}


def roc_curve(model: PittingModel, ax: Axes) -> None:
    """The held-out ROC curve: what each threshold would catch, against its false alarms."""
    if (scores := model.validation) is None:
        raise DataError("The ROC curve comes from held-out rows. Fit the model with cv=5.")
    ax.plot(*scores.roc, label=f"This model: AUC {scores.auc:.2f}")
    ax.plot([0, 1], [0, 1], "--", color="0.5", linewidth=1, label="Guessing")
    ax.plot(scores.false_alarms, scores.recall, "o", color="C1", label="At its threshold")
    ax.set(xlabel="Share of sound tests falsely flagged", box_aspect=1)
    ax.set(ylabel="Share of pitting caught", title=f"Judged {WHERE[scores.scheme]}")
    ax.legend(loc="lower right", frameon=False)


def importance_bars(model: PittingModel, ax: Axes, most: int = 15) -> None:
    """The out-of-bag importance of the leading features, and which of them were kept."""
    leading = model.selection.head(most)
    for outcome, colour in _COLOURS.items():
        if len(rows := np.flatnonzero(leading["outcome"] == outcome)):
            ax.barh(rows, 100 * leading["importance"].iloc[rows], color=colour, label=outcome)
    ax.set_yticks(range(len(leading)), map(plain, leading.index))
    ax.set(xlabel="Share of out-of-bag importance (%)", ylim=(len(leading) - 0.4, -0.6))
    ax.legend(loc="lower right", frameon=False)
