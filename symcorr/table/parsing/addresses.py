"""A spreadsheet's names for places: the column ``AB``, the area ``C5:H40``, rows from 1."""

import re

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from symcorr.errors import DataError
from symcorr.table.frames import FILE_ROW

#: Rows or columns of a sheet, counted from 0.
Places = NDArray[np.intp]

_AREA = re.compile(r"([A-Z]{1,3})(\d{0,7}):([A-Z]{1,3})(\d{0,7})")


def column_number(letters: str) -> int:
    """A column's number, from 1, given its letters."""
    return sum(26**place * (ord(letter) - 64) for place, letter in enumerate(reversed(letters)))


def column_letters(number: int) -> str:
    """A column's letters, given its number from 1."""
    rest, last = divmod(number - 1, 26)
    return (column_letters(rest) if rest else "") + chr(65 + last)


def row_numbers(places: Places) -> pd.Index:
    """Rows as the file numbers them."""
    return pd.Index(places + 1, name=FILE_ROW)


def window(area: str | None) -> tuple[slice, slice]:
    """The rows and the columns of an area such as ``"C5:H40"`` or ``"A:F"``; all, for None."""
    if area is None:
        return slice(None), slice(None)
    if not (match := _AREA.fullmatch(str(area).upper().replace("$", "").strip())):
        raise DataError(f"cells= must be a range such as 'C5:H40' or 'A:F', not {area!r}.")
    left, top, right, bottom = match.groups()
    return (
        slice(max(int(top or 1) - 1, 0), int(bottom) if bottom else None),
        slice(column_number(left) - 1, column_number(right)),
    )
