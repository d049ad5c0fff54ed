"""A table of numbers and categories as a matrix, with a column for each level of a category."""

from collections import defaultdict
from collections.abc import Iterable
from typing import Any, NamedTuple

import numpy as np
import pandas as pd


class Feature(NamedTuple):
    """A column of numbers, or one level of a category, as 0 or 1."""

    column: str
    level: str | None = None

    def __str__(self) -> str:
        return self.column if self.level is None else f"{self.column} = {self.level}"


def features_of(frame: pd.DataFrame) -> tuple[Feature, ...]:
    """The features of a frame of numbers and categories."""
    return tuple(
        Feature(str(name), level)
        for name, values in frame.items()
        for level in ([None] if pd.api.types.is_numeric_dtype(values) else sorted(set(values)))
    )


def encode(frame: pd.DataFrame, features: Iterable[Feature]) -> np.ndarray:
    """The matrix of floats with a column for each feature."""
    columns = [frame[name] if level is None else frame[name] == level for name, level in features]
    return np.column_stack(columns).astype(float, order="C")


def by_column(features: Iterable[Feature], slopes: np.ndarray) -> dict[str, dict[Any, float]]:
    """Each feature's slope, under its column and then its level: None for a column of numbers."""
    grouped: dict[str, dict[Any, float]] = defaultdict(dict)
    for (column, level), slope in zip(features, slopes.tolist(), strict=True):
        grouped[column][level] = slope
    return dict(grouped)
