"""The section on the physics checks, and on how far each input moves the prediction."""

from collections.abc import Iterator
from functools import partial
from typing import Any

import numpy as np
import pandas as pd
from matplotlib.axes import Axes

from symcorr.assessment.swings import compute_cases, on_features, swings, typical_case
from symcorr.errors import DataError
from symcorr.explanation import effects, physics, row_choice
from symcorr.explanation.encoded import EncodedModel
from symcorr.explanation.predictors import predictor_of
from symcorr.models.equation import Equation
from symcorr.models.model import Model, Regression
from symcorr.models.pitting.model import PittingModel
from symcorr.models.plots import axis_label, plain
from symcorr.models.summary import number
from symcorr.reporting.document import Block, Heading, Paragraph, Picture, Table
from symcorr.reporting.pictures import picture

_WAYS = {"+": "rises", "-": "falls", "mixed": "goes both ways", "flat": "does not change"}
_SWINGS_SHOWN = 12
_BESIDE_A_BAR: dict[str, Any] = {"textcoords": "offset points", "va": "center", "size": "small"}


def drivers(model: Model) -> Iterator[Block]:
    """The physics checks, and how much each input moves the prediction."""
    if not model.inputs:
        return
    yield Heading("Physics, and what drives the prediction")
    if isinstance(model, Equation) and model.physics:
        yield Paragraph(f"Over the whole of its valid ranges: {'; '.join(model.physics)}.")
    direct = on_features(model)
    if len(table := swings(direct)):
        yield _swings_picture(direct, table)
    yield from _directions(direct)
    if isinstance(model, PittingModel) and len(model.offered) > 1:
        caption = "The probability of pitting over the two leading inputs."
        yield picture("map", caption, partial(model.plot, "map"), inches=(5.2, 4))


def _swings_picture(model: Model, table: pd.DataFrame) -> Picture:
    shown = table.head(_SWINGS_SHOWN)
    caption = (
        "The prediction as each input crosses its range, with the others at their typical "
        "values. At a bar's ends are the input's values there. The line is the typical case."
    )
    if len(shown) < len(table):
        caption += f" Of {len(table)} inputs, the {len(shown)} that move it most are shown."
    draw = partial(_draw_swings, model, shown)
    return picture("drivers", caption, draw, inches=(6.3, 0.75 + 0.24 * len(shown)))


def _directions(model: Model) -> Iterator[Block]:
    try:
        checks = _checks(model)
    except DataError:
        yield Paragraph(
            "The inputs' directions were not set against corrosion science. That needs a closed "
            "range for each input, and a finite prediction wherever all are within their ranges."
        )
        return
    if checks.empty:
        return
    rows = [
        [row.Index, _WAYS[row.found], f"{_WAYS[row.expected]}: {row.reason}", row.verdict]
        for row in checks.itertuples()
    ]
    caption = (
        "What the prediction does as each input rises, against what corrosion science expects."
    )
    yield Table("physics", caption, ["Input", "Found", "Expected", "Verdict"], rows)


def _checks(model: Model) -> pd.DataFrame:
    # Directions alone take a tenth of the predictions that a whole explanation does.
    points = row_choice.chosen(model, None, None)[0]
    predictor = predictor_of(model, points, None, None)
    expected = physics.expected_directions(predictor.target, predictor.context, {})
    movements = effects.movements(EncodedModel(predictor, points, points, False))
    return physics.check(movements, expected)


def _draw_swings(model: Model, table: pd.DataFrame, ax: Axes) -> None:
    places = np.arange(len(table))
    ax.barh(places, table["highest"] - table["lowest"], 0.6, left=table["lowest"], alpha=0.7)
    ax.axvline(compute_cases(model, [typical_case(model, model.inputs)])[0], c="0.25", lw=1)
    for place, row in enumerate(table.itertuples()):
        ends = [(row.at_lowest, row.lowest, -3, "right"), (row.at_highest, row.highest, 3, "left")]
        for value, x, shift, side in ends if row.highest > row.lowest else []:
            text = plain(value[:20]) if isinstance(value, str) else number(value)
            ax.annotate(text, (x, place), (shift, 0), ha=side, **_BESIDE_A_BAR)
    ax.use_sticky_edges = False
    ax.margins(x=0.1)
    ax.set_yticks(places, [plain(name[:40]) for name in table.index])
    ax.set_ylim(len(table) - 0.4, -0.6)
    regression = isinstance(model, Regression)
    ax.set_xlabel(
        f"Predicted {axis_label(model.target_column)}" if regression else "Probability of pitting"
    )
