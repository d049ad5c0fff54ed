"""One face for every model: ours, a scikit-learn estimator, a Keras model or a plain function."""

import inspect
from collections.abc import Callable, Iterable, Iterator
from contextlib import suppress
from dataclasses import dataclass, replace
from functools import partial
from textwrap import shorten
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from symcorr.errors import DataError, listing
from symcorr.explanation.calling import Call, answers, required_arguments, ways_to_call
from symcorr.models.equation import Equation
from symcorr.models.forest.model import ForestModel
from symcorr.models.model import Model
from symcorr.models.pitting.labels import pitting_label
from symcorr.models.pitting.model import PittingModel
from symcorr.table import roles
from symcorr.table.columns import Column, conform, describe, find_header
from symcorr.table.frames import as_labels, as_numbers

_TREE_PACKAGES = ("sklearn.tree", "sklearn.ensemble", "xgboost", "lightgbm")
_TRIAL_ROWS = 8


class Event(NamedTuple):
    """The ``label`` whose probability is explained, the ``other``, and the first one's column."""

    label: str
    other: str
    output: int = 1


_SECOND_CLASS = Event("second class", "first class")


@dataclass(frozen=True)
class Predictor:
    """A model as a function of a table.

    Attributes
    ----------
    compute
        Predicts from a frame of the ``columns``, quietly: the target, or a probability.
    context
        Every column known, which tells what kind of environment the table is from.
    event
        What a classifier gives the probability of; None for any other model.
    trees
        What shap's tree explainer might take.
    """

    model: Any
    compute: Callable[[pd.DataFrame], np.ndarray]
    columns: dict[str, Column]
    target: Column
    context: dict[str, Column]
    event: Event | None = None
    trees: Any = None

    @property
    def outcome(self) -> Column:
        """What `compute` gives: the target, or a column that stands for the probability."""
        if self.event is None:
            return self.target
        return Column(f"P({self.target.name} = {self.event.label})")

    @property
    def is_formula(self) -> bool:
        """Whether the model is a formula in the user's own columns, with no descriptor between."""
        return isinstance(self.model, Equation) and self.model.inputs == list(self.model.used)

    def conform(self, table: pd.DataFrame) -> pd.DataFrame:
        """The inputs, checked. A model from elsewhere gets its categories as the user has them."""
        if isinstance(self.model, Model):
            return conform(table, self.columns)
        return _as_given(table, self.columns)

    def measured(self, table: pd.DataFrame) -> np.ndarray:
        """The target on the scale of the predictions, NaN where the table does not have it."""
        if self.target.name not in table:
            return np.full(len(table), np.nan)
        if self.event is None:
            return as_numbers(table[self.target.name]).to_numpy()
        codes = {self.event.label.casefold(): 1.0, self.event.other.casefold(): 0.0}
        return as_labels(table[self.target.name]).str.casefold().map(codes).to_numpy(float)


def predictor_of(
    model: Any, table: pd.DataFrame, target: str | None, inputs: Iterable[str] | None
) -> Predictor:
    """Find which columns of the table a model reads, how it takes them, and what it predicts."""
    if inspect.ismethod(model) and model.__name__ in ("predict", "predict_proba"):
        model = model.__self__
    target = None if target is None else find_header(target, list(table))
    if isinstance(model, Model):
        if inputs is not None:
            raise DataError("A symcorr model knows its own inputs: leave out inputs=.")
        return _own(model, target)
    if not callable(model) and not hasattr(model, "predict"):
        raise DataError(
            f"Cannot explain a {type(model).__name__}. Give a fitted model or a function first, "
            "and the table second."
        )
    return _foreign(model, table, target, _declared_inputs(model, table, inputs))


def _own(model: Model, target: str | None) -> Predictor:
    column = replace(model.target_column, name=target or model.target)
    event = _event(list(model.classes), 1) if isinstance(model, PittingModel) else None
    trees = None
    if isinstance(model, ForestModel | PittingModel) and list(model.forest.columns) == model.inputs:
        trees = None if getattr(model, "loss", "") == "log" else model.forest.for_shap()
    return Predictor(model, model.compute, model.columns, column, model.offered, event, trees)


def _foreign(model: Any, table: pd.DataFrame, target: str | None, names: list[str]) -> Predictor:
    context = describe(table)
    if target is None:
        with suppress(DataError):
            target = roles.find_target({k: c for k, c in context.items() if k not in names})
    column = context[target] if target else Column("prediction")
    event, column = _classified(model, column) if hasattr(model, "classes_") else (None, column)
    choices = [names] if names else _guessed_inputs(model, table, context, column)
    offers = ({name: _as_input(table, context, name) for name in each} for each in choices)
    columns, call, outputs = _first_that_works(model, table, offers)
    if outputs == 2 and event is None:
        # Nothing says which class is which, so nothing is expected of the probability.
        event, column = _SECOND_CLASS, Column("prediction")
    compute = partial(_computed, call, event.output if event else 0)
    trees = model if type(model).__module__.startswith(_TREE_PACKAGES) else None
    return Predictor(model, compute, columns, column, context, event, trees)


def _declared_inputs(model: Any, table: pd.DataFrame, inputs: Iterable[str] | None) -> list[str]:
    """The columns that the user, the estimator or a function's arguments name; else none."""
    if inputs is not None:
        given = [inputs] if isinstance(inputs, str) else inputs
        return [find_header(name, list(table)) for name in given]
    if hasattr(model, "feature_names_in_"):
        return [str(name) for name in model.feature_names_in_]
    names = required_arguments(model)
    return names if len(names) > 1 else []


def _guessed_inputs(
    model: Any, table: pd.DataFrame, context: dict[str, Column], target: Column
) -> Iterator[list[str]]:
    """The columns that a fit would use; all but the target; a function's one argument; all."""
    others = [name for name in context if name != target.name]
    yield [
        n for n in others if not roles.reason_to_leave_out(context[n], table[n], target, context)
    ]
    yield others
    yield [name for name in required_arguments(model) if name in context]
    yield list(context)


def _as_input(table: pd.DataFrame, context: dict[str, Column], name: str) -> Column:
    """Text is a category to a model from elsewhere, even where all of it reads as numbers."""
    if name not in context:
        return Column(name)
    cells = table[name]
    if pd.api.types.infer_dtype(cells) == "string" and as_numbers(cells).notna().all():
        return replace(context[name], levels=tuple(as_labels(cells).unique()))
    return context[name]


def _as_given(table: pd.DataFrame, columns: dict[str, Column]) -> pd.DataFrame:
    present = [c.over(table[c.name]) if c.name in table else c for c in columns.values()]
    checked = conform(table, present)
    return checked.assign(**{c.name: table[c.name].array for c in present if c.levels})


def _first_that_works(
    model: Any, table: pd.DataFrame, offers: Iterable[dict[str, Column]]
) -> tuple[dict[str, Column], Call, int]:
    """The first columns and call that the model takes, and how many numbers it gives a row."""
    failures = []
    for columns in offers:
        for call in ways_to_call(model):
            try:
                trial = answers(call, _as_given(table, columns).head(_TRIAL_ROWS))
            except Exception as error:  # The model's own code may raise anything.
                failures.append((columns, error))
            else:
                return columns, call, trial.shape[1]
    columns, cause = failures[0]
    if isinstance(cause, DataError):
        raise cause
    raise DataError(
        f"The model cannot predict from the columns {listing(map(repr, columns), most=30)} "
        f"({_reason(cause)}). Check that it is fitted, and name its columns, in order, with "
        "inputs=."
    ) from cause


def _computed(call: Call, output: int, frame: pd.DataFrame) -> np.ndarray:
    try:
        return answers(call, frame)[:, output]
    except DataError:
        raise
    except Exception as error:
        raise DataError(
            f"The model failed on values within the table's ranges ({_reason(error)}). If it "
            "reads a column of numbers as categories, give that column the dtype 'category'."
        ) from error


def _reason(error: Exception) -> str:
    first_line = str(error).strip().partition("\n")[0]
    return f"{type(error).__name__}: {shorten(first_line, 160, placeholder=' …')}"


def _classified(model: Any, target: Column) -> tuple[Event, Column]:
    """The event to explain, which is pitting if the labels say so, and the target."""
    classes = list(model.classes_)
    if len(classes) != 2 or not hasattr(model, "predict_proba"):
        raise DataError(
            "A classifier is explained by its probability, so it needs two classes and "
            "predict_proba. Otherwise, pass a function that gives the one number to explain."
        )
    try:
        pits = pitting_label(classes, header=target.name)
    except DataError:
        # The second label may be the good outcome, so nothing is expected of it.
        return _event(classes, 1), replace(target, quantity=None)
    return _event(classes, classes.index(pits)), target


def _event(classes: list[Any], output: int) -> Event:
    labels = as_labels(pd.Series(classes)).tolist()
    return Event(labels[output], labels[1 - output], output)
