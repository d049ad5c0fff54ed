"""Neighbouring columns of a sheet, seen as one table: its header, and which rows hold data."""

from collections.abc import Iterable
from functools import cached_property

import numpy as np
from numpy.typing import NDArray

from symcorr.errors import DataError, listing
from symcorr.table.frames import as_label
from symcorr.table.parsing import headers
from symcorr.table.parsing.addresses import Places, column_letters
from symcorr.table.parsing.numerals import BLANK, NUMBER, WORD, tidy
from symcorr.table.parsing.sheets import Sheet


class SeveralTables(DataError):
    """A sheet holds more than one table."""


def several_tables(areas: Iterable[str]) -> SeveralTables:
    """The error that asks for one of these areas to be chosen."""
    found = list(areas)
    return SeveralTables(
        f"there are several tables: {listing(found)}. Choose one with cells= (--cells {found[0]})."
    )


class Block:
    """Some columns of a sheet, and the kind of each of their cells.

    Attributes
    ----------
    numeric : ndarray of bool
        For each column, whether it has more numbers than words, in the rows that have any numbers.
    filled, numbers, misplaced : ndarray of int
        For each row, the count of cells that are not blank, of numbers, and of words in numeric
        columns. Such words are the mark of a header or of a note.
    is_data, wide : ndarray of bool
        For each row, whether it looks like a measurement, and fills over half the usual width.
    """

    def __init__(self, sheet: Sheet, kind: NDArray[np.int8], columns: Places) -> None:
        self.sheet, self.columns = sheet, columns
        self.kind = kind = kind[:, columns]
        self.filled = (kind != BLANK).sum(axis=1)
        self.numbers = (kind == NUMBER).sum(axis=1)
        measured = self.numbers > 0 if self.numbers.any() else self.filled > 0
        self.numeric = (kind[measured] == NUMBER).sum(axis=0) > (kind[measured] == WORD).sum(axis=0)
        self.misplaced = (kind[:, self.numeric] == WORD).sum(axis=1)
        self.is_data = (self.numbers > 0) & (self.misplaced <= self.numbers)
        self.usual_width = np.median(self.filled[measured])
        self.wide = 2 * self.filled > self.usual_width

    def text(self, row: int) -> list[str]:
        """The cells of a row, as text."""
        return [tidy(as_label(cell)) for cell in self.sheet.cells[row, self.columns]]

    def area(self, first: int | None = None, last: int | None = None) -> str:
        """The address of the block, or of some of its rows, such as ``"A2:E11"``."""
        used = np.flatnonzero(self.filled)
        left, right = (column_letters(self.columns[end] + 1) for end in (0, -1))
        top = used[0] if first is None else first
        return f"{left}{top + 1}:{right}{(used[-1] if last is None else last) + 1}"

    @property
    def substantial(self) -> bool:
        """Whether it is more than a list of settings: a few rows, and two columns of numbers."""
        return bool(self.header) and self.numeric.sum() > 1 and self.is_data.sum() > 2

    @cached_property
    def header(self) -> list[int]:
        """The row of names, with any groups above it and units below; none if there is no such."""
        words = (self.kind == WORD).sum(axis=1)
        if not self.numbers.any():
            return [int(words.argmax())] if words.any() else []
        named = (self.misplaced > 0) & (self.misplaced >= self.numbers) & (words > self.numbers)
        wordy = np.flatnonzero(named & self.wide)
        data = np.flatnonzero(self.is_data & self.wide & ~named)
        if not wordy.size or not (data := data[data > wordy[0]]).size:
            return []
        first, *others = wordy[wordy < data[0]]
        candidates = [first, *(row for row in others if not self._is_units(row))]
        names = max(reversed(candidates), key=lambda row: (words[row], self._familiar(row)))
        if 2 * self.numeric[self.kind[names] == WORD].sum() < self.numeric.sum():
            return []
        last = names
        while last + 1 < data[0] and self._continues_header(last + 1):
            last += 1
        return list(range(names - 1 if self._has_groups_above(names) else names, last + 1))

    def _familiar(self, row: int) -> int:
        return sum(map(headers.is_familiar, self.text(row)))

    def _is_units(self, row: int) -> bool:
        labelled = (self.kind[row] == WORD).any() and not self.misplaced[row]
        return not labelled and headers.is_units(self.text(row))

    def _continues_header(self, row: int) -> bool:
        if not self.filled[row] or self.numbers[row]:
            return False
        return self._is_units(row) or self.misplaced[row] > 1

    def _has_groups_above(self, names: int) -> bool:
        """Whether the row above the names is part of the header, and not a title."""
        if not names or not self.filled[names - 1] or self.numbers[names - 1]:
            return False
        text = [each for each in self.text(names) if each]
        return self.filled[names - 1] > 1 or len(set(text)) < len(text)

    @cached_property
    def names(self) -> list[str]:
        """A name for each column, empty where the header has none."""
        texts = {row: self.text(row) for row in self.header}
        for row, left, right in self.sheet.spans:
            if row in self.header[:-1]:
                inside = np.flatnonzero((self.columns >= left) & (self.columns <= right))
                for place in inside:
                    texts[row][place] = texts[row][inside[0]]
        return headers.combine(list(texts.values()))

    def continues_into(self, other: "Block") -> bool:
        """Whether only an empty column parts another block from this table."""
        if not other.filled[self.header].any():
            return False
        last = self.header[-1]
        ours = self.is_data & self.wide
        ours[: last + 1] = False
        alike = {*self.text(last)} & {*other.text(last)} & {*self.names}
        longer = other.numbers[last + 1 :][self.filled[last + 1 :] == 0].any()
        covered = other.filled[ours] > 0
        complete = covered.all() if other.substantial else covered.sum() >= 0.8 * covered.size
        return bool(complete and not longer and not alike - {""})
