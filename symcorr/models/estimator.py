"""Reading ``X`` for an estimator: a DataFrame by its headers, or an array as x0, x1, ..."""

from dataclasses import replace
from typing import Any

import pandas as pd
from sklearn.base import BaseEstimator
from sklearn.utils.validation import check_is_fitted, validate_data

from symcorr.table.columns import Column, conform, describe
from symcorr.table.frames import as_labels


class TableEstimator(BaseEstimator):
    """An estimator whose inputs are numbers and categories."""

    columns_: dict[str, Column]

    def _learn_columns(self, X: Any) -> pd.DataFrame:
        """Note the columns of the training rows, and give those rows as a checked frame."""
        frame = self._as_frame(X, reset=True)
        self.columns_ = describe(frame)
        for column, (_, values) in zip(list(self.columns_.values()), frame.items(), strict=True):
            # A level that the type declares is valid, even if it falls only among held-out rows.
            if isinstance(values.dtype, pd.CategoricalDtype):
                levels = as_labels(values.cat.categories.to_series()).dropna().unique()
                self.columns_[column.name] = replace(column, levels=tuple(levels))
        return conform(frame, self.columns_)

    def _read(self, X: Any) -> pd.DataFrame:
        """New rows as a checked frame with the training columns."""
        check_is_fitted(self)
        return conform(self._as_frame(X, reset=False), self.columns_)

    def _as_frame(self, X: Any, reset: bool) -> pd.DataFrame:
        if not isinstance(X, pd.DataFrame):
            matrix = validate_data(self, X, reset=reset, dtype=float)
            X = pd.DataFrame(matrix, columns=None if reset else list(self.columns_))
        elif reset:
            validate_data(self, X, skip_check_array=True)
        return X.add_prefix("x") if pd.api.types.is_integer_dtype(X.columns) else X
