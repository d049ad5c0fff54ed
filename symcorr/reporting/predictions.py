"""A table with a model's predictions beside its own columns."""

import warnings
from typing import Any

import pandas as pd

from symcorr.models.intervals import check_level
from symcorr.models.model import Model, Regression


def with_predictions(model: Model, table: pd.DataFrame, level: float) -> pd.DataFrame:
    """The table with further columns. One whose name is taken gets another, so nothing is lost."""
    result = table.copy()
    for name, values in _columns(model, table, level).items():
        while name in result:
            name += " (new)"
        result[name] = values
    return result


def _columns(model: Model, table: pd.DataFrame, level: float) -> dict[str, Any]:
    check_level(level)
    columns = {"predicted": model.predict(table)}
    # The prediction has given every warning once.
    with warnings.catch_warnings(action="ignore"):
        if hasattr(model, "predict_proba"):
            columns["probability"] = model.predict_proba(table)[:, 1]
        elif isinstance(model, Regression) and model.has_intervals:
            columns |= {k: v.to_numpy() for k, v in model.predict_interval(table, level).items()}
        return columns | {"outside_range": model.outside(table)}
