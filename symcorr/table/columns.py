"""What a column is, and holding a new table to the columns of a fitted model."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass, replace
from math import nan

import pandas as pd

from symcorr.corrosion.quantities import Quantity
from symcorr.errors import DataError, listing
from symcorr.table.dates import with_exposure_time
from symcorr.table.frames import (
    as_labels,
    as_numbers,
    is_dates,
    require_distinct,
    require_numbers,
    rows,
    with_text_headers,
)
from symcorr.table.labels import names_category, names_label, names_site
from symcorr.table.recognition import recognise


@dataclass(frozen=True)
class Column:
    """One column of a table.

    Attributes
    ----------
    name : str
        The header, as the user wrote it.
    quantity : Quantity or None
        What it measures, if that was recognised.
    unit : str or None
        The unit that the header gives, in its standard spelling.
    levels : tuple of str
        A category's levels, sorted; empty for numbers.
    low, high : float
        The smallest and largest number; NaN for a category.
    """

    name: str
    quantity: Quantity | None = None
    unit: str | None = None
    levels: tuple[str, ...] = ()
    low: float = nan
    high: float = nan

    @property
    def arbitrary_zero(self) -> bool:
        """Whether its zero is a convention, as for °C but not for kelvin."""
        return self.quantity is not None and self.quantity.arbitrary_zero and self.unit != "K"

    def holds(self, *quantities: str) -> bool:
        """Whether it was recognised as one of the quantities named."""
        return self.quantity is not None and self.quantity.name in quantities

    def over(self, values: pd.Series) -> "Column":
        """The same column, with the levels or the range of these values."""
        if self.levels:
            return replace(self, levels=_levels(values))
        numbers = as_numbers(values)
        return replace(self, low=float(numbers.min()), high=float(numbers.max()))


def describe(frame: pd.DataFrame) -> dict[str, Column]:
    """Say what each column is. The other columns help to settle short names such as ``Cl``."""
    frame = with_text_headers(frame)
    require_distinct(frame.columns)
    return {
        name: _describe(frame[name], quantity, unit)
        for name, (quantity, unit) in recognise(frame).items()
    }


def _describe(values: pd.Series, quantity: Quantity | None, unit: str | None) -> Column:
    name = str(values.name)
    if is_dates(values):
        return Column(name)
    if pd.api.types.is_timedelta64_dtype(values):
        unit = "y"
    if not is_category(values, quantity, unit):
        return Column(name, quantity, unit).over(values)
    nominal = quantity is not None and quantity.name in _NOMINAL
    return Column(name, quantity if nominal else None, None, _levels(values))


_NOMINAL = ("pitting", "coating", "soil_class")


def is_category(values: pd.Series, quantity: Quantity | None, unit: str | None) -> bool:
    """Whether a column's cells are names. A few words among numbers do not make them so."""
    if isinstance(values.dtype, pd.CategoricalDtype):
        return True
    if pd.api.types.infer_dtype(values) == "boolean":
        return True
    numbers = as_numbers(values).dropna()
    name = str(values.name)
    measured = unit is not None or (quantity is not None and quantity.name not in _NOMINAL)
    named = names_category(name) or names_site(name) or names_label(name)
    if named and not measured and (numbers % 1 == 0).all():
        return True
    if len(numbers) == values.count():
        return False
    return numbers.empty if measured else 2 * len(numbers) <= as_labels(values).count()


def _levels(values: pd.Series) -> tuple[str, ...]:
    return tuple(sorted(as_labels(values).dropna().unique()))


def conform(frame: pd.DataFrame, columns: Mapping[str, Column] | Iterable[Column]) -> pd.DataFrame:
    """Take a model's inputs from a table, by name, as floats and categories with no gaps.

    The result keeps the table's index. Each category has the model's levels, in their order.

    Raises
    ------
    DataError
        For a missing column, or for text, gaps, infinities or unknown levels, with their rows.
    """
    wanted = list(columns.values() if isinstance(columns, Mapping) else columns)
    frame = with_text_headers(frame)
    names = [column.name for column in wanted]
    require_distinct(frame.columns[frame.columns.isin(names)])
    if not set(names) <= set(frame.columns):
        frame, _ = with_exposure_time(frame)
    if missing := [name for name in names if name not in frame.columns]:
        raise DataError(
            f"The table lacks {listing(map(repr, missing))}, which the model needs. "
            f"It has {listing(map(repr, frame.columns), most=20)}: add or rename a column."
        )
    conformed = {column.name: _conform(frame[column.name], column).array for column in wanted}
    return pd.DataFrame(conformed, index=frame.index)


def _conform(values: pd.Series, column: Column) -> pd.Series:
    values = as_labels(values) if column.levels else require_numbers(values)
    gaps = values.isna().to_numpy()
    if gaps.any():
        raise DataError(
            f"Column {column.name!r} is empty in {rows(values.index[gaps])}. "
            "Fill those cells, or remove the rows."
        )
    if not column.levels:
        return values
    strange = values[~values.isin(column.levels).to_numpy()]
    if len(strange):
        raise DataError(
            f"Column {column.name!r} has {listing(map(repr, strange.unique()), most=3)} in "
            f"{rows(strange.index)}, which the model has not seen. "
            f"Use one of {listing(map(repr, column.levels), most=20)}, or fit again with such rows."
        )
    return values.astype(pd.CategoricalDtype(column.levels))
