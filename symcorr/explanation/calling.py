"""The ways in which a model from elsewhere may take a table."""

import inspect
import sys
from collections.abc import Callable
from functools import partial
from typing import Any

import numpy as np
import pandas as pd

Call = Callable[[pd.DataFrame], Any]

_KERAS_BATCH = 2048


def ways_to_call(model: Any) -> list[Call]:
    """The calls to try, the likeliest first. Each takes a frame of the model's inputs."""
    if (keras := sys.modules.get("keras")) and isinstance(model, keras.Model):
        return [partial(_by_keras, model)]
    method = getattr(model, "predict_proba" if hasattr(model, "classes_") else "predict", model)
    if hasattr(model, "feature_names_in_"):
        return [lambda frame: method(frame[list(model.feature_names_in_)])]
    by_array = partial(_by_array, method)
    if hasattr(model, "n_features_in_"):
        return [by_array]
    names = required_arguments(model)
    if not names:
        return [method, by_array]
    row_by_row = np.vectorize(method, [float])  # For a function with math.exp or an if.
    if len(names) == 1:
        return [method, by_array, partial(_by_position, row_by_row)]
    return [
        *(partial(_by_name, form, names) for form in (method, row_by_row)),
        *(partial(_by_position, form) for form in (method, row_by_row)),
    ]


def required_arguments(model: Any) -> list[str]:
    """The arguments that a plain function must be given; none for any other model."""
    if not inspect.isfunction(model):
        return []
    parameters = inspect.signature(model).parameters.values()
    named = (p for p in parameters if p.kind not in (p.VAR_POSITIONAL, p.VAR_KEYWORD))
    return [p.name for p in named if p.default is p.empty]


def answers(call: Call, frame: pd.DataFrame) -> np.ndarray:
    """A model's answer for each row: one column of numbers, or two of probabilities."""
    with np.errstate(all="ignore"):
        found = np.asarray(call(frame), dtype=float)
    if found.shape in ((len(frame),), (len(frame), 1)):
        return found.reshape(-1, 1)
    if found.shape == (len(frame), 2) and np.allclose(found.sum(axis=1), 1, atol=1e-4):
        return found
    raise ValueError(f"it must give one number a row, but gave the shape {found.shape}")


def _by_array(function: Callable, frame: pd.DataFrame) -> Any:
    return function(frame.to_numpy(copy=True))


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
