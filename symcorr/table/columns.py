"""What a column is, and holding a new table to the columns of a fitted model."""

from collections import defaultdict
from collections.abc import Collection, Hashable, Iterable, Mapping
from dataclasses import dataclass, replace
from math import nan

import pandas as pd

from symcorr.corrosion.names import is_bare, name_words, words
from symcorr.corrosion.quantities import QUANTITIES, Quantity
from symcorr.corrosion.units import basis, conversion, split_header
from symcorr.errors import DataError, listing, unknown
from symcorr.table.dates import is_dates, with_exposure_time
from symcorr.table.frames import (
    as_labels,
    as_numbers,
    header_text,
    require_distinct,
    require_numbers,
    rows,
    spelled_as,
    spelling_key,
    with_joined_labels,
    with_text_headers,
)
from symcorr.table.labels import NOMINAL, is_measured, names_place, names_things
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
            return replace(self, levels=levels_of(values))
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
    if not _is_category(values, quantity, unit):
        return Column(name, quantity, unit).over(values)
    nominal = quantity is not None and quantity.name in NOMINAL
    return Column(name, quantity if nominal else None, None, levels_of(values))


def _is_category(values: pd.Series, quantity: Quantity | None, unit: str | None) -> bool:
    """Whether a column's cells are names. A few words among numbers do not make them so."""
    if isinstance(values.dtype, pd.CategoricalDtype) or names_place(str(values.name)):
        return True
    if pd.api.types.infer_dtype(values) == "boolean":
        return True
    numbers = as_numbers(values).dropna()
    measured = is_measured(quantity, unit)
    if names_things(str(values.name)) and not measured and (numbers % 1 == 0).all():
        return True
    if len(numbers) == values.count():
        return False
    return numbers.empty if measured else 2 * len(numbers) <= as_labels(values).count()


def find_header(name: Hashable, headers: Collection[str]) -> str:
    """The header that a user means, who may leave out its unit or, in a long name, its case."""
    text = header_text(name)
    if text in headers:
        return text
    near = [header for header in headers if split_header(header)[0] == text] or [
        header for header in headers if _core(header) == "".join(words(text)) and len(text) > 2
    ]
    if len(near) != 1:
        raise unknown("column", text, headers)
    return near[0]


def levels_of(values: pd.Series) -> tuple[str, ...]:
    """The levels in their commonest spellings. Those of a pandas category are kept as they are."""
    spellings = as_labels(values).value_counts().index.tolist()
    if not isinstance(values.dtype, pd.CategoricalDtype):
        spellings = list({spelling_key(each): each for each in reversed(spellings)}.values())
    return tuple(sorted(spellings))


def conform(frame: pd.DataFrame, columns: Mapping[str, Column] | Iterable[Column]) -> pd.DataFrame:
    """Take a model's inputs from a table, by name, as floats and categories with no gaps.

    A header may differ from the model's in case and spacing, be another plain name of the same
    quantity, or give another unit, which is converted. The result keeps the table's index.
    Each category has the model's levels.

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
        frame = with_joined_labels(with_exposure_time(frame)[0], names)
        frame = with_exposure_time(_with_near_matches(frame, wanted), names)[0]
    if missing := [name for name in names if name not in frame.columns]:
        raise DataError(
            f"The table lacks {listing(map(repr, missing))}, which the model needs. "
            f"It has {listing(map(repr, frame.columns), most=20)}: add or rename a column."
        )
    conformed = {column.name: _conform(frame[column.name], column).array for column in wanted}
    return pd.DataFrame(conformed, index=frame.index)


def _with_near_matches(frame: pd.DataFrame, wanted: list[Column]) -> pd.DataFrame:
    """Supply missing columns from those whose headers differ only in case, spacing or unit."""
    names = {column.name for column in wanted}
    found = recognise(frame.loc[:, ~frame.columns.duplicated(keep=False)])
    spare = defaultdict(list)
    for header in found.keys() - names:
        spare[_core(header)].append(Column(header, *found[header]))
    capitals = all(header == header.upper() for header in found)
    supplied = {}
    for column in wanted:
        near = [each for each in spare[_core(column.name)] if _stands_for(each, column, capitals)]
        if not near and sum(each.quantity == column.quantity for each in wanted) == 1:
            near = [each for some in spare.values() for each in some if _is_synonym(each, column)]
        if column.name not in frame.columns and len(near) == 1:
            supplied[column.name] = _in_unit_of(column, frame[near[0].name], near[0].unit)
    return frame.assign(**{name: each.array for name, each in supplied.items() if each is not None})


def _stands_for(given: Column, wanted: Column, all_capitals: bool) -> bool:
    """Whether two columns whose names have the same letters hold the same thing."""
    if len({basis(given.name), basis(wanted.name)} - {None}) > 1:
        return False
    if split_header(given.name)[0] == split_header(wanted.name)[0] or len(_core(given.name)) > 2:
        return True
    # Case is all that tells T from t, and CR from Cr.
    if given.quantity and wanted.quantity:
        return given.quantity == wanted.quantity
    return all_capitals


def _is_synonym(given: Column, wanted: Column) -> bool:
    """Whether two headers name one quantity and nothing more, in units that are known."""
    quantity, both = wanted.quantity, (given, wanted)
    return (
        quantity is not None
        and given.quantity == quantity
        and quantity.name != "calendar_year"
        and basis(given.name) == basis(wanted.name)
        and not {"air", "soil"} <= {*words(given.name), *words(wanted.name)}
        and all(is_bare(split_header(each.name)[0]) for each in both)
        and all(each.unit or not quantity.unit for each in both)
    )


def _core(header: str) -> str:
    return "".join(name_words(header))


def _in_unit_of(column: Column, values: pd.Series, unit: str | None) -> pd.Series | None:
    """Values in a column's unit, or None where that would be a guess."""
    if unit == column.unit or pd.api.types.is_timedelta64_dtype(values):
        return values
    if column.levels:
        return None
    if unit and column.unit:
        quantity = column.quantity or Quantity("", repr(column.name), "", column.unit)
        scale, offset = conversion(quantity, unit, column.unit)
        return scale * require_numbers(values) + offset
    return values if column.quantity and column.quantity.unit in (unit, column.unit) else None


def _conform(values: pd.Series, column: Column) -> pd.Series:
    if _has_levels(values, column.levels) and not values.hasnans:
        return values
    values = as_labels(values) if column.levels else _numbers(values, column)
    if (gaps := values.isna().to_numpy()).any():
        raise DataError(
            f"Column {column.name!r} is empty in {rows(values.index[gaps])}. "
            "Fill those cells, or remove the rows."
        )
    return _categories(values, column) if column.levels else values


def _numbers(values: pd.Series, column: Column) -> pd.Series:
    """Cells as floats. Durations are counted in the column's unit, or else in years."""
    if column.unit and column.unit != "y" and pd.api.types.is_timedelta64_dtype(values):
        per_hour, _ = conversion(QUANTITIES["exposure_time"], "h", column.unit)
        return values / pd.Timedelta(hours=1) * per_hour
    return require_numbers(values)


def _categories(values: pd.Series, column: Column) -> pd.Series:
    if not (known := values.isin(column.levels)).all():
        values = values.where(known.to_numpy(), spelled_as(values, column.levels).to_numpy())
    strange = values[~values.isin(column.levels).to_numpy()]
    if len(strange):
        raise DataError(
            f"Column {column.name!r} has {listing(map(repr, strange.unique()), most=3)} in "
            f"{rows(strange.index)}, which the model has not seen. "
            f"Use one of {listing(map(repr, column.levels), most=20)}, or fit again with such rows."
        )
    return values.astype(pd.CategoricalDtype(column.levels))


def _has_levels(values: pd.Series, levels: tuple[str, ...]) -> bool:
    return (
        isinstance(values.dtype, pd.CategoricalDtype)
        and tuple(values.cat.categories.tolist()) == levels
    )
