"""The sections on how far to trust a model, what drives it, and what else would have served."""

from collections.abc import Iterator
from functools import partial

import numpy as np
import pandas as pd
from matplotlib.axes import Axes

from symcorr.assessment.swings import compute_cases, on_features, swings, typical_case
from symcorr.explanation import effects, physics, tables
from symcorr.explanation.predictors import predictor_of
from symcorr.explanation.subject import Subject
from symcorr.models.distilled import DistilledEquation
from symcorr.models.equation import Equation
from symcorr.models.model import Model, Regression
from symcorr.models.pitting.model import PittingModel
from symcorr.models.pitting.validation import SCORES
from symcorr.models.plots import axis_label, plain
from symcorr.models.summary import number, scatter
from symcorr.models.validation import Validation
from symcorr.reporting.document import Amount, Block, Heading, Paragraph, Table, amount
from symcorr.reporting.pictures import picture

_HELD_OUT = {
    "sites": "with whole sites held out",
    "rows": "with a share of the rows held out",
    "latest": "with the latest times held out",
}
_WAYS = {"+": "rises", "-": "falls", "mixed": "goes both ways", "flat": "does not change"}
_SWINGS_SHOWN = 12
_ALTERNATIVES_SHOWN = 5


def accuracy(model: Model) -> Iterator[Block]:
    """The held-out figures beside their baseline, with plots."""
    yield Heading("How far to trust it")
    if isinstance(model, DistilledEquation):
        yield Paragraph("It copies another model, and was not itself set against measurements.")
        yield picture(
            "parity", "The formula against the model that it copies.", partial(model.plot, "parity")
        )
        return
    if model.validation:
        yield Paragraph(_method(model.validation))
    elif model.record:
        yield Paragraph("No rows were held out, so there is no honest error and no interval.")
    else:
        yield Paragraph("The law was not fitted here, and no measurements were set against it.")
        if isinstance(model, Regression) and model.has_intervals:
            stated = scatter(model, model.margins()[1])
            yield Paragraph(f"By the scatter that its source states, 9 in 10 are within {stated}.")
    if isinstance(model, Regression):
        yield from _errors(model)
    elif isinstance(model, PittingModel):
        yield from _scores(model)
    for statement in model.facts()["Recurs"]:
        yield Paragraph(f"An input that few folds chose is in doubt. They chose {statement}.")


def drivers(model: Model) -> Iterator[Block]:
    """The physics checks, and how much each input moves the prediction."""
    if not model.inputs:
        return
    yield Heading("Physics, and what drives the prediction")
    if isinstance(model, Equation) and model.physics:
        yield Paragraph(f"Over the whole of its valid ranges: {'; '.join(model.physics)}.")
    direct = on_features(model)
    table = swings(direct).head(_SWINGS_SHOWN)
    if len(table):
        yield picture(
            "drivers",
            "The prediction as each input crosses its range, with the others at their typical "
            "values. At a bar's ends are the input's values there. The line is the typical case.",
            partial(_draw_swings, direct, table),
            inches=(6.3, 0.75 + 0.24 * len(table)),
        )
    if np.isfinite([model.domain.get(name, (0, 0)) for name in model.used]).all():
        yield from _directions(direct)
    if isinstance(model, PittingModel) and len(model.offered) > 1:
        caption = "The probability of pitting over the two leading inputs."
        yield picture("map", caption, partial(model.plot, "map"), inches=(5.2, 4))


def alternatives(model: Model) -> Iterator[Block]:
    """The other good formulas, and the catalogue laws fitted to the same table."""
    if not isinstance(model, Equation) or len(model.alternatives) + len(model.references) < 2:
        return
    yield Heading("The alternatives")
    tried = " Only the chosen one was tried on rows that it had not seen." * bool(model.validation)
    yield Paragraph(f"These errors are on the fitted rows, which flatters a long formula.{tried}")
    rows = [
        [
            "The equation above" if row.chosen else repr(row.equation).partition(" = ")[2],
            amount(row.size),
            amount(row.error),
        ]
        for row in model.front.head(_ALTERNATIVES_SHOWN).itertuples()
    ]
    for law in model.references:
        rows.append([f"Catalogue law: {law.name}", amount(law.formula.size), amount(law.error)])
    header = ["Formula", "Size", f"{_rmse(model)} in training"]
    yield Table(
        "alternatives",
        "Other formulas for the same table. Size counts symbols and operations.",
        header,
        rows,
    )


def _method(scores: Validation) -> str:
    times = {1: "once", 2: "twice"}.get(scores.folds, f"{scores.folds} times")
    sites = f" from {scores.sites:,} sites, weighed equally" * (scores.scheme == "sites")
    return (
        f"The whole fit was repeated {times}, {_HELD_OUT[scores.scheme]}. The figures below are "
        f"for {scores.rows:,} rows{sites}, each predicted by a fit that had not seen it."
    )


def _rmse(model: Regression) -> str:
    return "RMSE of logs" if model.loss == "log" else "RMSE"


def _errors(model: Regression) -> Iterator[Block]:
    if scores := model.validation:
        widths = (scatter(model, width) for width in (scores.width, scores.baseline_width))
        rows = [
            ["9 values in 10 are within", *widths],
            [_rmse(model), number(scores.rmse), number(scores.baseline_rmse)],
        ]
        header = ["On held-out rows", "This model", "The mean alone"]
        yield Table("validation", "The error, beside that of using no model.", header, rows)
        if remarks := model.facts()["Held out"][1:]:
            yield Paragraph(" ".join(remarks))
    if scores or model.fitted:
        rows_shown = "held-out rows" if scores else "the training rows, which flatter the model"
        yield picture(
            "parity",
            f"Measured against predicted values (left) and their errors (right), for {rows_shown}.",
            partial(model.plot, "parity"),
            partial(model.plot, "residuals"),
        )


def _scores(model: PittingModel) -> Iterator[Block]:
    if (scores := model.validation) is None:
        return

    def score(value: float | None) -> Amount | str:
        return "" if value is None else Amount(value, f"{value:.2f}")

    rows = [
        [label, *map(score, (getattr(scores, n), scores.spread.get(n), scores.baseline[n]))]
        for n, (label, *_) in SCORES.items()
    ]
    caption = (
        "Held-out scores. Recall is the share of pitting caught, and precision the share of alarms "
        "that are right. Higher is better, except for the Brier score."
    )
    header = ["Score", "This model", "± between folds", "Always the commoner outcome"]
    yield Table("validation", caption, header, rows).without_empty_columns()
    yield picture(
        "roc",
        "What each threshold would catch (left), and the features that were weighed (right).",
        partial(model.plot, "roc"),
        partial(model.plot, "importance"),
    )


def _directions(model: Model) -> Iterator[Block]:
    # Directions alone take a tenth of the predictions that a whole explanation does.
    points = tables.chosen(model, None, None)[0]
    predictor = predictor_of(model, points, None, None)
    expected = physics.expected_directions(predictor.target, predictor.context, {})
    checks = physics.check(effects.movements(Subject(predictor, points, points, False)), expected)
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


def _draw_swings(model: Model, table: pd.DataFrame, ax: Axes) -> None:
    places = np.arange(len(table))
    ax.barh(places, table["highest"] - table["lowest"], 0.6, left=table["lowest"], alpha=0.7)
    ax.axvline(compute_cases(model, [typical_case(model, model.inputs)])[0], c="0.25", lw=1)
    for place, row in enumerate(table.itertuples()):
        ends = [(row.at_lowest, row.lowest, -3, "right"), (row.at_highest, row.highest, 3, "left")]
        for value, x, shift, side in ends if row.highest > row.lowest else []:
            text = plain(value)[:20] if isinstance(value, str) else number(value)
            ax.annotate(
                text,
                (x, place),
                (shift, 0),
                textcoords="offset points",
                ha=side,
                va="center",
                size="small",
            )
    ax.use_sticky_edges = False
    ax.margins(x=0.1)
    ax.set_yticks(places, [plain(name[:40]) for name in table.index])
    ax.set_ylim(len(table) - 0.4, -0.6)
    regression = isinstance(model, Regression)
    ax.set_xlabel(
        f"Predicted {axis_label(model.target_column)}" if regression else "Probability of pitting"
    )
