"""The pitting map: the probability over two inputs, and where the tests lie."""

from __future__ import annotations

import textwrap
import warnings
from collections.abc import Iterable, Mapping
from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd
from scipy.spatial import KDTree

from symcorr.errors import DataError, ExtrapolationWarning, listing
from symcorr.models.descriptors import extend
from symcorr.models.pitting.labels import pitted_rows
from symcorr.models.plots import axis_label, plain
from symcorr.models.summary import number, span
from symcorr.table.columns import Column, conform, find_header

if TYPE_CHECKING:
    from matplotlib.axes import Axes

    from symcorr.models.pitting.model import PittingModel

_STEPS = 50
#: A place is untested if no test lies within this share of the axes' lengths.
_REACH = 0.12
_GREY = "0.82"


def pitting_map(
    model: PittingModel,
    ax: Axes,
    x: str | None = None,
    y: str | None = None,
    at: Mapping[str, Any] | None = None,
    data: pd.DataFrame | None = None,
) -> None:
    """The probability of pitting over two inputs, with the tests, and grey where there are none.

    ``x`` and ``y`` are columns or descriptors; by default, the two most important columns. The
    others are held at ``at``, a mapping or a row of a table, or else at their typical values.
    ``data`` holds the tests to draw: by default the training rows, which a loaded model lacks.
    """
    x, y = _choose_axes(model, x, y)
    across, up = _steps(model, ax, "x", x), _steps(model, ax, "y", y)
    grid = np.meshgrid(across, up)
    varied = {
        name: _values(model.offered[name], each) for name, each in zip((x, y), grid, strict=True)
    }
    held = _held(model, {} if at is None else dict(at), varied)
    _warn_if_untested(model, held)
    probability = _probability(model, held, varied).reshape(grid[0].shape)

    mesh = ax.pcolormesh(across, up, probability, cmap="RdYlBu_r", vmin=0, vmax=1, rasterized=True)
    bar = ax.figure.colorbar(mesh, ax=ax, label="Probability of pitting (line: the threshold)")
    bar.ax.axhline(model.threshold, color="black", linewidth=1.2)
    if probability.min() < model.threshold < probability.max():
        ax.contour(across, up, probability, [model.threshold], colors="black", linewidths=1.2)
    tests = model.tests if data is None else data
    if tests is not None:
        _draw_tests(model, ax, tests, x, y)
    ax.set_title(_caption(held, tests is not None), fontsize="small", loc="left")


def _choose_axes(model: PittingModel, x: str | None, y: str | None) -> tuple[str, str]:
    x, y = (None if name is None else find_header(name, model.offered) for name in (x, y))
    ranked = sorted(model.forest.features, key=lambda each: -model.importance.get(str(each), 0))
    # Over raw columns, every point of the map is a condition that could be set up.
    raw = [each.column for each in ranked if each.column in model.inputs] + model.inputs
    fixed = {name for name, (low, high) in model.domain.items() if low == high}
    names = [name for name in dict.fromkeys([*raw, *model.offered]) if name not in fixed]
    spare = (name for name in names if name not in (x, y))
    x, y = x or next(spare, None), y or next(spare, None)
    if x is None or y is None or x == y:
        raise DataError(f"A map needs two different inputs, from {listing(map(repr, names))}.")
    return x, y


def _steps(model: PittingModel, ax: Axes, which: str, name: str) -> np.ndarray:
    """Set up an axis for a column, in logs if its values crowd near zero; give even steps on it."""
    column, axis = model.offered[name], getattr(ax, f"{which}axis")
    axis.set_label_text(axis_label(column))
    if column.levels:
        axis.set_ticks(range(len(column.levels)), map(plain, column.levels))
        return np.arange(len(column.levels), dtype=float)
    (low, high), typical = model.domain[name], float(model.typical[name])
    if low == high:
        raise DataError(
            f"{name!r} was {low:g} in every test, so it cannot be mapped. Choose another."
        )
    if 0 <= low < typical < high / 5 and not column.arbitrary_zero:
        options = {} if low else {"linthresh": 10 ** np.floor(np.log10(typical))}
        getattr(ax, f"set_{which}scale")("log" if low else "symlog", **options)
        axis.set_major_formatter("{x:g}")
    scale = axis.get_transform()
    start, stop = scale.transform([low, high])
    return scale.inverted().transform(np.linspace(start, stop, _STEPS)).clip(low, high)


def _values(column: Column, positions: np.ndarray) -> np.ndarray:
    positions = positions.ravel()
    return np.array(column.levels)[positions.astype(int)] if column.levels else positions


def _held(model: PittingModel, at: dict[str, Any], varied: Mapping[str, Any]) -> dict[str, Any]:
    """The value of everything else that the map depends on."""
    if at and not at.keys() >= set(model.inputs):  # A whole row may bring other columns along.
        at = {find_header(name, model.offered): value for name, value in at.items()}
    sources = {each.name: each.sources for each in model.descriptors}
    needed = [
        source
        for name in model.used
        if name not in varied
        for source in ((name,) if name in at else sources.get(name, (name,)))
        if source not in varied
    ]
    row = pd.DataFrame([{name: at.get(name, model.typical[name]) for name in needed}])
    return {name: values.iloc[0] for name, values in conform(row, _columns(model, row)).items()}


def _warn_if_untested(model: PittingModel, held: dict[str, Any]) -> None:
    for name, (low, high) in model.domain.items():
        if not low <= held.get(name, low) <= high:
            warnings.warn(
                f"The whole map is untested: the tests have {name!r} within {span(low, high)}.",
                ExtrapolationWarning,
                stacklevel=4,
            )


def _probability(model: PittingModel, held: dict, varied: dict[str, np.ndarray]) -> np.ndarray:
    """Descriptors follow the columns that vary, unless they are varied or held themselves."""
    grid = pd.DataFrame(varied).assign(**held)
    following = [d for d in model.descriptors if d.name in model.used and d.name not in grid]
    return model.forest.predict(extend(grid, following))


def _draw_tests(model: PittingModel, ax: Axes, tests: pd.DataFrame, x: str, y: str) -> None:
    places = np.column_stack([_positions(model, tests, name) for name in (x, y)])
    if model.target not in tests:
        raise DataError(f"The tests lack {model.target!r}, which says whether each one pitted.")
    pitted = pitted_rows(tests[model.target], model.classes)
    limits = {"xlim": ax.get_xlim(), "ylim": ax.get_ylim()}
    for rows, label, marker, face, edge in [
        (~pitted, "Did not pit", "o", "white", "black"),
        (pitted, "Pitted", "^", "black", "white"),
    ]:
        across, up = places[rows].T
        ax.scatter(across, up, 30, face, marker=marker, ec=edge, lw=0.6, zorder=4, label=label)
    ax.set(**limits)
    _grey_out_untested(ax, places)
    ax.set(**limits)
    spacing = {"handletextpad": 0.3, "columnspacing": 1, "fontsize": "small", "frameon": False}
    ax.legend(loc="upper center", bbox_to_anchor=(0.5, -0.14), ncols=3, **spacing)


def _grey_out_untested(ax: Axes, places: np.ndarray) -> None:
    fine = np.linspace(0, 1, 200)
    tested = KDTree((ax.transScale + ax.transLimits).transform(places))
    distance, _ = tested.query(np.stack(np.meshgrid(fine, fine), axis=-1))
    ax.contourf(
        fine, fine, distance, [_REACH, np.inf], colors=_GREY, transform=ax.transAxes, zorder=3
    )
    ax.fill([], [], color=_GREY, label="No test nearby")


def _positions(model: PittingModel, tests: pd.DataFrame, name: str) -> np.ndarray:
    for descriptor in model.descriptors:
        if descriptor.name == name and name not in tests:
            return descriptor.compute(conform(tests, _columns(model, descriptor.sources)))
    values = conform(tests, [model.offered[name]])[name]
    return np.asarray(values.cat.codes if model.offered[name].levels else values, dtype=float)


def _columns(model: PittingModel, names: Iterable[str]) -> list[Column]:
    return [model.offered[name] for name in names]


def _caption(held: dict[str, Any], with_tests: bool) -> str:
    values = [f"{k} = {v if isinstance(v, str) else number(v)}" for k, v in held.items()]
    text = f"At {listing(values, most=14)}. " * bool(values)
    text += (
        "Each test is drawn whatever its other conditions." * bool(values)
        if with_tests
        else "The tests are not shown, and parts may be untested."
    )
    return "\n".join(textwrap.wrap(plain(text), 60))
