"""One face for every model: ours, a scikit-learn estimator, a Keras model or a plain function."""

import inspect
import sys
from collections.abc import Callable, Iterable, Iterator
from contextlib import suppress
from dataclasses import dataclass, replace
from functools import partial
from typing import Any

import numpy as np
import pandas as pd

from symcorr.errors import DataError, listing, unknown
from symcorr.models.forest.model import ForestModel
from symcorr.models.model import Model
from symcorr.models.pitting.labels import pitting_label
from symcorr.models.pitting.model import PittingModel
from symcorr.table import roles
from symcorr.table.columns import Column, conform, describe
from symcorr.table.frames import as_labels, as_numbers, header_text

_KERAS_BATCH = 2048
_TREE_PACKAGES = ("sklearn.tree", "sklearn.ensemble", "xgboost", "lightgbm")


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
        For a classifier, the label whose probability is predicted; otherwise None.
    trees, output
        What shap's tree explainer might take, and which of its outputs is predicted.
    """

    model: Any
    compute: Callable[[pd.DataFrame], np.ndarray]
    columns: dict[str, Column]
    target: Column
    context: dict[str, Column]
    event: str | None = None
    trees: Any = None
    output: int = 0

    @property
    def outcome(self) -> Column:
        """What `compute` gives: the target, or a column that stands for the probability."""
        return (
            self.target if self.event is None else Column(f"P({self.target.name} = {self.event})")
        )

    def conform(self, table: pd.DataFrame) -> pd.DataFrame:
        """The inputs, checked. A model from elsewhere gets its categories as the user has them."""
        if isinstance(self.model, Model):
            return conform(table, self.columns)
        columns = [c.over(table[c.name]) if c.name in table else c for c in self.columns.values()]
        checked = conform(table, columns)
        return checked.assign(**{c.name: table[c.name].array for c in columns if c.levels})

    def measured(self, table: pd.DataFrame) -> np.ndarray:
        """The target on the scale of the predictions, NaN where the table does not have it."""
        if self.target.name not in table:
            return np.full(len(table), np.nan)
        if self.event is None:
            return as_numbers(table[self.target.name]).to_numpy()
        labels = as_labels(table[self.target.name]).str.casefold()
        return np.where(labels.isna(), np.nan, labels == self.event.casefold())


def predictor_of(
    model: Any, table: pd.DataFrame, target: str | None, inputs: Iterable[str] | None
) -> Predictor:
    """Find which columns of the table a model reads, how it takes them, and what it predicts."""
    if inspect.ismethod(model) and model.__name__ in ("predict", "predict_proba"):
        model = model.__self__
    if target is not None and (target := header_text(target)) not in table:
        raise unknown("column", target, table.columns)
    if isinstance(model, Model):
        if inputs is not None:
            raise DataError("A symcorr model knows its own inputs: leave out inputs=.")
        return _own(model, target)
    if not callable(model) and not hasattr(model, "predict"):
        raise DataError(
            f"Cannot explain a {type(model).__name__}. Give a fitted model or a function first, "
            "and the table second."
        )
    return _foreign(model, table, target, inputs)


def _own(model: Model, target: str | None) -> Predictor:
    column = replace(model.target_column, name=target or model.target)
    event = _label(model.classes[1]) if isinstance(model, PittingModel) else None
    trees = None
    if isinstance(model, ForestModel | PittingModel) and list(model.forest.columns) == model.inputs:
        trees = None if getattr(model, "loss", "") == "log" else model.forest.for_shap()
    return Predictor(model, model.compute, model.columns, column, model.offered, event, trees)


def _foreign(
    model: Any, table: pd.DataFrame, target: str | None, inputs: Iterable[str] | None
) -> Predictor:
    context = describe(table)
    names = _declared_inputs(model) if inputs is None else [*map(header_text, inputs)]
    if target is None:
        with suppress(DataError):
            target = roles.find_target({k: c for k, c in context.items() if k not in names})
    column = context[target] if target else Column("prediction")
    event, output, means_pits = _event(model, column.name)
    if event is not None and not means_pits:
        column = replace(column, quantity=None)  # The label may be the good outcome.
    trees = model if type(model).__module__.startswith(_TREE_PACKAGES) else None

    failures = []
    for chosen in [names] if names else _guessed_inputs(model, table, context, column):
        columns = {name: _as_input(table, context.get(name, Column(name))) for name in chosen}
        for call in _ways_to_call(model):
            compute = partial(_one_value_a_row, call, output)
            found = Predictor(model, compute, columns, column, context, event, trees, output)
            try:
                compute(found.conform(table).head(8))
            except Exception as error:  # The model's own code may raise anything.
                failures.append((chosen, error))
            else:
                return found
    chosen, cause = failures[0]
    if isinstance(cause, DataError):
        raise cause
    reason = str(cause).strip().partition("\n")[0]
    raise DataError(
        f"The model cannot predict from the columns {listing(map(repr, chosen), most=30)} "
        f"({type(cause).__name__}: {reason}). Check that it is "
        "fitted, and name its columns, in order, with inputs=."
    ) from cause


def _declared_inputs(model: Any) -> list[str]:
    if hasattr(model, "feature_names_in_"):
        return [str(name) for name in model.feature_names_in_]
    names = _parameters(model)
    return names if len(names) > 1 else []


def _parameters(model: Any) -> list[str]:
    """The arguments that a plain function must be given."""
    if not inspect.isfunction(model):
        return []
    parameters = inspect.signature(model).parameters.values()
    named = (p for p in parameters if p.kind not in (p.VAR_POSITIONAL, p.VAR_KEYWORD))
    return [p.name for p in named if p.default is p.empty]


def _guessed_inputs(
    model: Any, table: pd.DataFrame, context: dict[str, Column], target: Column
) -> Iterator[list[str]]:
    """The columns that a fit would use; all but the target; a function's one argument; all."""
    others = [name for name in context if name != target.name]
    yield [n for n in others if not roles.reason_to_leave_out(context[n], table[n], target)]
    yield others
    yield [name for name in _parameters(model) if name in context]
    yield list(context)


def _as_input(table: pd.DataFrame, column: Column) -> Column:
    """Text is a category to a model from elsewhere, even where all of it reads as numbers."""
    cells = table.get(column.name)
    text = cells is not None and pd.api.types.infer_dtype(cells) == "string"
    if text and as_numbers(cells).notna().all():
        return replace(column, levels=tuple(as_labels(cells).unique()))
    return column


def _event(model: Any, header: str) -> tuple[str | None, int, bool]:
    """The label to explain, its column in ``predict_proba``, and whether it means "pits"."""
    if not hasattr(model, "classes_"):
        return None, 0, False
    classes = list(model.classes_)
    if len(classes) != 2 or not hasattr(model, "predict_proba"):
        raise DataError(
            "A classifier is explained by its probability, so it needs two classes and "
            "predict_proba. Otherwise, pass a function that gives the one number to explain."
        )
    try:
        pits = pitting_label(classes, header=header)
    except DataError:
        return _label(classes[1]), 1, False
    return _label(pits), classes.index(pits), True


def _label(value: object) -> str:
    return as_labels(pd.Series([value])).iloc[0]


def _ways_to_call(model: Any) -> list[Callable[[pd.DataFrame], Any]]:
    if (keras := sys.modules.get("keras")) and isinstance(model, keras.Model):
        return [partial(_by_keras, model)]
    method = getattr(model, "predict_proba" if hasattr(model, "classes_") else "predict", model)
    if hasattr(model, "feature_names_in_"):
        return [lambda frame: method(frame[list(model.feature_names_in_)])]
    # The second is for a function of single numbers, with math.exp or an if.
    forms = (method, np.vectorize(method, [float]))
    if len(names := _parameters(model)) > 1:
        by_name = [partial(_by_name, form, names) for form in forms]
        return by_name + [partial(_by_position, form) for form in forms]
    by_array = [lambda frame: method(frame.to_numpy(copy=True))]
    if hasattr(model, "n_features_in_"):
        return by_array
    return [method, *by_array, *[partial(_by_position, forms[1])] * len(names)]


def _by_name(function: Callable, names: list[str], frame: pd.DataFrame) -> Any:
    return function(**{name: frame[name].to_numpy() for name in names})


def _by_position(function: Callable, frame: pd.DataFrame) -> Any:
    return function(*(values.to_numpy() for _, values in frame.items()))


def _by_keras(model: Any, frame: pd.DataFrame) -> np.ndarray:
    """Batches of one size, since each new size would be compiled anew."""
    rows = frame.to_numpy(np.float32)
    rows = rows.reshape(len(rows), *getattr(model, "input_shape", (None, -1))[1:])
    padded = np.resize(rows, (-(-len(rows) // _KERAS_BATCH), _KERAS_BATCH, *rows.shape[1:]))
    return np.concatenate([model.predict_on_batch(batch) for batch in padded])[: len(rows)]


def _one_value_a_row(
    call: Callable[[pd.DataFrame], Any], output: int, frame: pd.DataFrame
) -> np.ndarray:
    with np.errstate(all="ignore"):
        found = np.asarray(call(frame), dtype=float)
    if found.shape in ((len(frame),), (len(frame), 1)):
        return found.ravel()
    if found.shape == (len(frame), 2) and np.allclose(found.sum(axis=1), 1, atol=1e-4):
        return found[:, output]
    raise ValueError(f"it must give one number a row, but gave the shape {found.shape}")
