"""Any DataFrame, made regular: text headers, and cells as numbers or as labels."""

from collections.abc import Hashable

import numpy as np
import pandas as pd

from symcorr.errors import DataError, listing

#: The name of an index that holds a file's own row numbers.
FILE_ROW = "row"


def rows(index: pd.Index) -> str:
    """Name rows so that the user can find them: as the file numbers them, or by index label."""
    where = "" if index.name == FILE_ROW else " (by index)"
    return f"{'row' if len(index) == 1 else 'rows'} {listing(index)}{where}"


def with_text_headers(frame: pd.DataFrame) -> pd.DataFrame:
    """The frame with every header as one string."""
    if not isinstance(frame, pd.DataFrame):
        raise DataError(
            f"Expected a table, but got {type(frame).__name__}. Pass a pandas DataFrame."
        )
    return frame.set_axis([header_text(header) for header in frame.columns], axis="columns")


def header_text(header: Hashable) -> str:
    """A column label as a string; the levels of a two-row header are joined."""
    parts = header if isinstance(header, tuple) else (header,)
    return " ".join(str(part) for part in parts if part != "")


def require_distinct(headers: pd.Index) -> None:
    """Refuse headers that occur twice, since columns are told apart by name."""
    if headers.has_duplicates:
        twice = listing(map(repr, headers[headers.duplicated()].unique()))
        raise DataError(f"More than one column is named {twice}. Rename or remove one.")


def as_labels(values: pd.Series) -> pd.Series:
    """Cells as text, so that 20, 20.0 and "20 " are one label. Blanks become gaps."""
    codes, distinct = pd.factorize(values)
    labels = np.array([*(_label(each) or None for each in distinct), None], dtype=object)
    return pd.Series(labels[codes], index=values.index, name=values.name, dtype=object)


def _label(value: object) -> str:
    if isinstance(value, float | np.floating) and value.is_integer():
        return str(int(value))
    return str(value).strip()


def is_dates(values: pd.Series) -> bool:
    """Whether a column holds dates."""
    return pd.api.types.infer_dtype(values) in ("datetime64", "datetime", "date", "period")


def as_numbers(values: pd.Series) -> pd.Series:
    """Cells as floats, with a gap wherever there is no number. Durations are given in years."""
    if pd.api.types.is_timedelta64_dtype(values):
        return values / pd.Timedelta(days=365.25)
    if pd.api.types.is_complex_dtype(values) or is_dates(values):
        return pd.Series(np.nan, index=values.index, name=values.name)
    if not pd.api.types.is_numeric_dtype(values):
        codes, distinct = pd.factorize(values)
        numbers = pd.to_numeric(pd.Series(distinct, dtype=object), errors="coerce").astype(float)
        return pd.Series(np.append(numbers, np.nan)[codes], index=values.index, name=values.name)
    return values.astype(float)


def require_numbers(values: pd.Series) -> pd.Series:
    """Cells as floats, gaps kept; text and infinities are refused."""
    numbers = as_numbers(values)
    unread = values[numbers.isna().to_numpy()]
    text = as_labels(unread).dropna()
    if len(text):
        raise DataError(
            f"Column {values.name!r} should hold numbers, but has "
            f"{listing(map(repr, text.unique()), most=3)} in {rows(text.index)}. "
            "Correct those cells, or leave them empty."
        )
    infinite = np.isinf(numbers.to_numpy())
    if infinite.any():
        raise DataError(
            f"Column {values.name!r} is infinite in {rows(values.index[infinite])}. "
            "Correct those cells, or leave them empty."
        )
    return numbers
