"""Changes to the cells before they are read: those that the user asks for, and ditto blanks."""

import re
from collections.abc import Mapping
from functools import partial

import pandas as pd

from symcorr.corrosion.quantities import Quantity
from symcorr.errors import DataError, counted, listing
from symcorr.table.frames import as_label
from symcorr.table.labels import names_label, names_site
from symcorr.table.parsing.numerals import DASHES, WORD, kinds
from symcorr.table.recognition import recognise

_CHANGING = ("exposure_time", "calendar_year", "remaining_thickness", "remaining_life")


def replaced(cells: pd.DataFrame, changes: Mapping[str, object]) -> tuple[pd.DataFrame, list[str]]:
    """The cells with pieces of their text exchanged, and a note for each exchange."""
    if not isinstance(changes, Mapping) or not all(isinstance(old, str) and old for old in changes):
        raise DataError("replace= must map text to what replaces it, as in {'?': '-'}.")
    notes = []
    for old, value in changes.items():
        new = "" if pd.isna(value) else str(value)
        after = cells.map(partial(_exchanged, _standing_alone(old), new)).astype(object)
        notes.append(
            f"Replaced {old!r} with {new!r} in {counted((after != cells).sum().sum(), 'cell')}."
        )
        cells = after
    return cells, notes


def _standing_alone(text: str) -> re.Pattern[str]:
    """Text that is no part of a number or a word: not ">80" in ">800", nor "ND" in "POND"."""
    if text.strip() in DASHES:
        return re.compile(rf"^\s*{re.escape(text.strip())}\s*$")
    before = r"(?<![\d.,])" if text[0].isdigit() else "(?<![A-Za-z])" * text[0].isalpha()
    after = r"(?![.,]?\d)" if text[-1].isdigit() else "(?![A-Za-z])" * text[-1].isalpha()
    return re.compile(before + re.escape(text) + after)


def _exchanged(pattern: re.Pattern[str], new: str, cell: str | float) -> str | float:
    """A workbook's number is exchanged only as a whole."""
    if isinstance(cell, str):
        return new.join(pattern.split(cell)).strip()
    return new if pattern.fullmatch(as_label(cell)) else cell


def filled_down(cells: pd.DataFrame) -> tuple[pd.DataFrame, list[str]]:
    """The cells with a site repeated down its block, if each is written only on its first row.

    So is whatever describes the site, if it too is on those rows and no others.
    """
    notes = []
    for name in filter(names_site, cells.columns):
        given = cells[name][cells[name] != ""]
        heads = given.is_unique and 1 < len(given) <= len(cells) / 2
        if heads and given.index[0] == cells.index[0]:
            names = [name, *_describing(cells.drop(columns=name), given.index)]
            filled = cells.loc[given.index, names].reindex(cells.index, method="ffill")
            cells = cells.assign(**dict(filled.items()))
            blanks = f"{listing(map(repr, names))}, {counted(len(cells) - len(given), 'cell')}"
            notes.append(f"{blanks}: blank, so taken to repeat the cell above.")
    return cells, notes


def _describing(cells: pd.DataFrame, heads: pd.Index) -> list[str]:
    """The columns of text, or of a site's conditions, that are given on just these rows."""
    only_there = [name for name in cells if cells.index[cells[name] != ""].equals(heads)]
    found = recognise(cells) if only_there else {}
    return [name for name in only_there if _describes(cells.loc[heads, name], found[name][0])]


def _describes(cells: pd.Series, quantity: Quantity | None) -> bool:
    if quantity:
        return not quantity.outcome and quantity.name not in _CHANGING
    return not names_label(str(cells.name)) and bool((kinds(cells.to_numpy()) == WORD).all())
