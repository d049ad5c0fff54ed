"""The section on how far to trust a model."""

from collections.abc import Iterator
from functools import partial

from symcorr.models.distilled import DistilledEquation
from symcorr.models.loss import on_scale
from symcorr.models.model import Model, Regression
from symcorr.models.pitting.model import PittingModel
from symcorr.models.pitting.validation import SCORES
from symcorr.models.summary import scatter
from symcorr.models.validation import Validation
from symcorr.reporting.document import Amount, Block, Heading, Paragraph, Table, significant
from symcorr.reporting.pictures import picture

_HELD_OUT = {
    "sites": "with whole sites held out",
    "rows": "with a share of the rows held out",
    "latest": "with the latest times held out",
}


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
        yield Paragraph(
            f"Each fold chose its own inputs, and one that few chose is in doubt: {statement}."
        )


def _method(scores: Validation) -> str:
    times = {1: "once", 2: "twice"}.get(scores.folds, f"{scores.folds} times")
    sites = f" from {scores.sites:,} sites, weighed equally" * (scores.scheme == "sites")
    return (
        f"The whole fit was repeated {times}, {_HELD_OUT[scores.scheme]}. The figures below are "
        f"for {scores.rows:,} rows{sites}, each predicted by a fit that had not seen it."
    )


def _errors(model: Regression) -> Iterator[Block]:
    if scores := model.validation:
        widths = (scatter(model, width) for width in (scores.width, scores.baseline_width))
        rows = [
            ["9 values in 10 are within", *widths],
            [
                on_scale("RMSE", model.loss),
                significant(scores.rmse),
                significant(scores.baseline_rmse),
            ],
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
