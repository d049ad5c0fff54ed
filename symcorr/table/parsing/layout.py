"""Finding the table on a sheet, among titles, notes, totals and legends."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from symcorr.errors import DataError, listing
from symcorr.table.frames import are_years, as_numbers, rows
from symcorr.table.parsing.addresses import Places, column_letters, row_numbers, window
from symcorr.table.parsing.blocks import Block, several_tables
from symcorr.table.parsing.body import sift
from symcorr.table.parsing.numerals import BLANK, NUMBER, WORD, kinds
from symcorr.table.parsing.sheets import Sheet


@dataclass(frozen=True)
class Found:
    """A table's cells under their headers, indexed by the file's rows, and what was passed over."""

    cells: pd.DataFrame
    notes: list[str]
    #: See `Block.substantial`.
    substantial: bool


def find_table(sheet: Sheet, area: str | None) -> Found | None:
    """The table on a sheet, or in an area of it such as ``"C5:H40"``; None if there is none."""
    kind = np.zeros(sheet.cells.shape, dtype=np.int8)
    down, across = window(area)
    for column in range(sheet.cells.shape[1])[across]:
        kind[down, column] = kinds(sheet.cells[down, column])
    _mark_years_as_names(sheet, kind)
    used = np.flatnonzero(kind.any(axis=0))
    if not used.size:
        return None
    parts = np.split(used, np.flatnonzero(np.diff(used) > 1) + 1)
    joined, aside = _table_and_rest([Block(sheet, kind, columns) for columns in parts])
    table = joined[0]
    if len(joined) > 1:
        table = Block(sheet, kind, np.concatenate([block.columns for block in joined]))
    if not table.header:
        return None
    body, skipped = sift(table)
    return Found(_frame(table, body), _notes(table, skipped, aside), table.substantial)


def _mark_years_as_names(sheet: Sheet, kind: np.ndarray) -> None:
    """The first numbers on a sheet are headers if they are three or more years with no header."""
    for row in np.flatnonzero((kind == NUMBER).any(axis=1))[:1]:
        numbers = kind[row] == NUMBER
        years = as_numbers(pd.Series(sheet.cells[row, numbers]))
        headed = row and (kind[row - 1, numbers] == WORD).all()
        if not headed and len(years) > 2 and are_years(years) and years.is_unique:
            kind[row, numbers] = WORD


def _table_and_rest(blocks: list[Block]) -> tuple[list[Block], list[Block]]:
    """The block with the most numbers and those that continue it; and the others."""
    main = max(blocks, key=lambda block: (block.numbers.sum(), block.filled.sum()))
    joined = [block for block in blocks if block is main or main.continues_into(block)]
    aside = [block for block in blocks if block not in joined]
    if main.substantial and any(block.substantial for block in aside):
        raise several_tables(block.area() for block in blocks if block.substantial)
    return joined, aside


def _notes(table: Block, skipped: dict[str, Places], aside: list[Block]) -> list[str]:
    notes = []
    if len(table.header) > 1:
        notes.append(f"Joined {rows(row_numbers(np.array(table.header)))} into the header.")
    notes += [
        f"Skipped {rows(row_numbers(at))}: {what}." for what, at in skipped.items() if at.size
    ]
    if aside:
        notes.append(f"Ignored {listing(block.area() for block in aside)}, beside the table.")
    return notes


def _frame(table: Block, body: Places) -> pd.DataFrame:
    """The cells of the body, in the columns that have a name or a value."""
    named = np.array([bool(name) for name in table.names])
    _refuse_ragged(table, body, np.flatnonzero(named)[-1])
    kept = np.flatnonzero(named | (table.kind[body] != BLANK).any(axis=0))
    letters = np.array([column_letters(column + 1) for column in table.columns])
    names = pd.Index([table.names[place] or f"Unnamed: {letters[place]}" for place in kept])
    if names.has_duplicates:
        name = names[names.duplicated()][0]
        raise DataError(
            f"columns {listing(letters[kept][names == name])} are all named {name!r}. "
            "Rename them, or choose some with cells= (--cells)."
        )
    cells = table.sheet.cells[np.ix_(body, table.columns[kept])]
    return pd.DataFrame(cells, row_numbers(body), names, dtype=object)


def _refuse_ragged(table: Block, body: Places, last_named: int) -> None:
    """In a text file, a cell too many or too few shifts every cell after it."""
    if (separator := table.sheet.separator) is None:
        return
    beyond = table.kind[body, last_named + 1 :]
    # Words after a last column of numbers cannot have been pushed out of it: they are remarks.
    ragged = (beyond == NUMBER if table.numeric[last_named] else beyond != BLANK).any(axis=1)
    if separator == " ":
        ragged |= table.kind[body, last_named] == BLANK
    if ragged.any():
        raise DataError(
            f"the cells of {rows(row_numbers(body[ragged]))} do not match the header's "
            f"{last_named + 1} names. Look for a stray {separator!r} or a missing name."
        )
