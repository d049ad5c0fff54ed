"""A model's own plots. Each draws on the axes that it is given."""

from __future__ import annotations

from typing import TYPE_CHECKING, Any

import numpy as np

from symcorr.errors import DataError
from symcorr.expression.printing.notations import printable
from symcorr.models.loss import from_scale, on_scale
from symcorr.models.summary import WHERE

if TYPE_CHECKING:
    from matplotlib.axes import Axes
    from matplotlib.axis import Axis

    from symcorr.models.equation import Equation
    from symcorr.models.model import Regression
    from symcorr.models.validation import Points
    from symcorr.table.columns import Column

_DOTS: dict[str, Any] = {"s": 16, "alpha": 0.65, "linewidths": 0, "color": "C0", "zorder": 3}
_BAND: dict[str, Any] = {"color": "C0", "alpha": 0.13, "linewidth": 0, "label": "90 % interval"}
_LINE: dict[str, Any] = {"color": "0.25", "linewidth": 1}


def new_axes(width: float = 5.6, height: float = 4.6, projection: str | None = None) -> Axes:
    """Axes in a new figure, which a notebook shows."""
    from matplotlib import pyplot

    figure = pyplot.figure(figsize=(width, height), layout="constrained")
    return figure.add_subplot(projection=projection)


def plain(text: str) -> str:
    """The user's text, kept from being read as Matplotlib's mathematics."""
    return printable(text).replace("$", r"\$")


def axis_label(column: Column) -> str:
    """A column's header, with its unit if the header lacks one."""
    shown = not column.unit or column.unit in column.name or column.name.endswith((")", "]"))
    return plain(column.name if shown else f"{column.name} ({column.unit})")


def parity(model: Regression, ax: Axes) -> None:
    """Measured against predicted values, with R and the prediction interval."""
    points, title = _points(model)
    ax.scatter(points.predicted, points.measured, **_DOTS)
    if model.loss == "log":
        ax.set(xscale="log", yscale="log")
    limits = np.array([ax.get_xlim(), ax.get_ylim()])
    ends = np.array([limits.min(), limits.max()])
    ax.plot(ends, ends, label="Perfect agreement", **_LINE)
    if model.validation:
        lower, upper = from_scale(model.margins(), model.loss)
        band = (ends * lower, ends * upper) if model.loss == "log" else (ends + lower, ends + upper)
        ax.fill_between(ends, *band, **_BAND)
    name = axis_label(model.target_column)
    ax.set(xlim=ends, ylim=ends, xlabel=f"Predicted {name}", ylabel=f"Measured {name}")
    ax.set(title=f"{title}: {on_scale('R', model.loss)} = {points.r:.2f}", box_aspect=1)
    ax.legend(loc="lower right", frameon=False)
    if model.loss == "log":
        plain_ticks(ax.xaxis)
        plain_ticks(ax.yaxis)


def residuals(model: Regression, ax: Axes) -> None:
    """Errors against the prediction, with their median in bins of it to show any bias."""
    points, title = _points(model)
    logged = model.loss == "log"
    errors = points.measured / points.predicted if logged else points.measured - points.predicted
    ax.scatter(points.predicted, errors, **_DOTS)
    ax.axhline(float(logged), **_LINE)
    if model.validation:
        ax.axhspan(*from_scale(model.margins(), model.loss), **_BAND)
    if (count := min(8, len(errors) // 15)) > 1:
        bins = np.array_split(np.argsort(points.predicted), count)
        medians = [[np.median(values[b]) for b in bins] for values in (points.predicted, errors)]
        ax.plot(*medians, "o-", color="C1", label="Median error", zorder=4)
    if logged:
        ax.set(xscale="log", yscale="log")
        plain_ticks(ax.xaxis)
        plain_ticks(ax.yaxis)
    ax.set(title=title, xlabel=f"Predicted {axis_label(model.target_column)}")
    ax.set_ylabel(f"Measured {'÷' if logged else '−'} predicted")
    if ax.get_legend_handles_labels()[0]:
        ax.legend(frameon=False)


def front(equation: Equation, ax: Axes) -> None:
    """The error of the other good formulas against their size, with the chosen one ringed."""
    if not equation.alternatives:
        raise DataError("This equation did not come from a search, so it has no front to plot.")
    table = equation.front.sort_values("size")
    ax.plot(table["size"], table["error"], "o-", drawstyle="steps-post", label="Best of each size")
    chosen = table[table["chosen"]]
    ax.scatter(chosen["size"], chosen["error"], s=200, c="none", edgecolors="C1", label="Chosen")
    for law in equation.references:
        ax.scatter(law.formula.size, law.error, marker="s", color="0.4")
        ax.annotate(
            plain(law.name), (law.formula.size, law.error), (5, 5), textcoords="offset points"
        )
    ax.set_xlabel("Size of the formula (nodes)")
    ax.set_ylabel(f"{on_scale('RMSE', equation.loss)} on the training rows")
    ax.margins(0.15)
    ax.set_xlim(left=0)
    ax.set_ylim(bottom=0)
    ax.locator_params("x", integer=True)
    ax.legend(frameon=False)


def _points(model: Regression) -> tuple[Points, str]:
    if model.validation:
        return model.validation.points, f"Predicted {WHERE[model.validation.scheme]}"
    if model.fitted:
        return model.fitted, "Training rows, not validated"
    raise DataError("This model was not fitted to data, so it has no measurements to plot.")


def plain_ticks(axis: Axis) -> None:
    """Label a log axis 0.5, 1, 2, 5 rather than in powers of ten."""
    from matplotlib import ticker

    decades = np.ptp(np.log10(axis.get_view_interval()))
    steps = (1,) if decades > 3 else (1, 2, 5)
    # Evenly spaced values crowd together at a log axis's upper end, so there are few of them.
    even = ticker.MaxNLocator(5, steps=[1, 2, 5, 10])
    axis.set_major_locator(ticker.LogLocator(subs=steps) if decades > 1 else even)
    axis.set_major_formatter("{x:g}")
    axis.set_minor_formatter(ticker.NullFormatter())
