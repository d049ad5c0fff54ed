"""Finding the table on a sheet, among titles, notes, totals and legends."""

import re
from collections.abc import Iterable
from dataclasses import dataclass
from functools import cached_property

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from symcorr.errors import DataError, listing
from symcorr.table import headers
from symcorr.table.frames import FILE_ROW, as_label, rows
from symcorr.table.limits import column_letters, column_number
from symcorr.table.numerals import BLANK, NUMBER, WORD, kinds, tidy
from symcorr.table.sheets import Sheet

_SUMMARY = re.compile(
    r"(?i)((grand |sub-? ?)?totals?|sum|mean|average|avg|median|min(imum)?|max(imum)?|count"
    r"|st(andar)?d?\.? ?dev(iation)?|std|sd|summe|mittelwert|合计|总计|平均值?)[.:]?"
)

Places = NDArray[np.intp]


class SeveralTables(DataError):
    """A sheet holds more than one table."""


@dataclass(frozen=True)
class Found:
    """A table's cells under their headers, indexed by the file's rows, and what was passed over."""

    cells: pd.DataFrame
    notes: list[str]
    #: Whether it is more than a list of settings: it has a few rows and two columns of numbers.
    substantial: bool


def find_table(sheet: Sheet, area: str | None) -> Found | None:
    """The table on a sheet, or in an area of it such as ``"C5:H40"``; None if there is none."""
    kind = np.zeros(sheet.cells.shape, dtype=np.int8)
    down, across = _window(area)
    for column in range(sheet.cells.shape[1])[across]:
        kind[down, column] = kinds(sheet.cells[down, column])
    used = np.flatnonzero(kind.any(axis=0))
    if not used.size:
        return None
    parts = np.split(used, np.flatnonzero(np.diff(used) > 1) + 1)
    blocks = [_Block(sheet, kind, columns) for columns in parts]
    main = max(blocks, key=lambda block: block.weight)
    joined = [block for block in blocks if block is main or main.continues_into(block)]
    aside = [block for block in blocks if block not in joined]
    if main.substantial and any(block.substantial for block in aside):
        raise _several(block.area() for block in blocks if block.substantial)
    table = _Block(sheet, kind, np.concatenate([block.columns for block in joined]))
    if table.header is None:
        return None
    found = table.read()
    if aside:
        found.notes.append(f"Ignored {listing(each.area() for each in aside)}, beside the table.")
    return found


def _window(area: str | None) -> tuple[slice, slice]:
    if area is None:
        return slice(None), slice(None)
    corners = r"([A-Z]{1,3})(\d{0,7}):([A-Z]{1,3})(\d{0,7})"
    if not (match := re.fullmatch(corners, str(area).upper().replace("$", "").strip())):
        raise DataError(f"cells= must be a range such as 'C5:H40' or 'A:F', not {area!r}.")
    left, top, right, bottom = match.groups()
    return (
        slice(max(int(top or 1) - 1, 0), int(bottom) if bottom else None),
        slice(column_number(left) - 1, column_number(right)),
    )


def _several(areas: Iterable[str]) -> SeveralTables:
    found = list(areas)
    return SeveralTables(
        f"there are several tables: {listing(found)}. Choose one with cells= (--cells {found[0]})."
    )


class _Block:
    """Some columns of a sheet, seen as one table."""

    def __init__(self, sheet: Sheet, kind: NDArray[np.int8], columns: Places) -> None:
        self.sheet, self.columns = sheet, columns
        self.kind = kind = kind[:, columns]
        self.filled = (kind != BLANK).sum(axis=1)
        self.numbers = (kind == NUMBER).sum(axis=1)
        self.weight = (self.numbers.sum(), self.filled.sum())
        measured = self.numbers > 0 if self.numbers.any() else self.filled > 0
        self.numeric = (kind[measured] == NUMBER).sum(axis=0) > (kind[measured] == WORD).sum(axis=0)
        # Words in the columns that hold numbers are the mark of a header or of a note.
        self.misplaced = (kind[:, self.numeric] == WORD).sum(axis=1)
        self.is_data = (self.numbers > 0) & (self.misplaced <= self.numbers)
        self.usual_width = np.median(self.filled[measured])
        self.wide = 2 * self.filled > self.usual_width

    def text(self, row: int) -> list[str]:
        cells = self.sheet.cells[row, self.columns]
        return [tidy(as_label(cell)) for cell in cells]

    def area(self, first: int | None = None, last: int | None = None) -> str:
        used = np.flatnonzero(self.filled)
        left, right = (column_letters(self.columns[end] + 1) for end in (0, -1))
        top = used[0] if first is None else first
        return f"{left}{top + 1}:{right}{(used[-1] if last is None else last) + 1}"

    @cached_property
    def header(self) -> list[int] | None:
        """The rows of the header: that of the names, and any groups above and units below."""
        words = (self.kind == WORD).sum(axis=1)
        if not self.numbers.any():
            return [int(words.argmax())] if words.any() else None
        named = (self.misplaced > 0) & (self.misplaced >= self.numbers) & (words > self.numbers)
        full = np.flatnonzero(named & self.wide)
        below = np.flatnonzero(self.is_data & self.wide & ~named)
        if not full.size or not (below := below[below > full[0]]).size:
            return None
        candidates = [row for row in full[full < below[0]] if row == full[0] or not self.units(row)]
        names = max(reversed(candidates), key=lambda row: (words[row], self.familiar(row)))
        if not self.numeric[self.kind[names] == WORD].sum() >= self.numeric.sum() / 2:
            return None
        top = (
            names - 1 if names and self.filled[names - 1] and not self.numbers[names - 1] else names
        )
        last = names
        while last + 1 < below[0] and self.continues_header(last + 1):
            last += 1
        return [row for row in range(top, last + 1) if row >= names or self.heads(row, names)]

    def familiar(self, row: int) -> int:
        return sum(map(headers.is_familiar, self.text(row)))

    def units(self, row: int) -> bool:
        labelled = (self.kind[row] == WORD).any() and not self.misplaced[row]
        return not labelled and headers.is_units(self.text(row))

    def continues_header(self, row: int) -> bool:
        if not self.filled[row] or self.numbers[row]:
            return False
        return self.units(row) or self.misplaced[row] > 1

    def heads(self, row: int, names: int) -> bool:
        """Whether the row above the names is part of the header, and not a title."""
        text = [each for each in self.text(names) if each]
        return self.filled[row] > 1 or len(set(text)) < len(text)

    @cached_property
    def names(self) -> list[str]:
        texts = {row: self.text(row) for row in self.header or ()}
        for row, left, right in self.sheet.spans:
            if row in texts and row != max(texts):
                inside = np.flatnonzero((self.columns >= left) & (self.columns <= right))
                for place in inside:
                    texts[row][place] = texts[row][inside[0]]
        return headers.combine(list(texts.values())) if texts else []

    @property
    def substantial(self) -> bool:
        return self.header is not None and self.numeric.sum() > 1 and self.is_data.sum() > 2

    def continues_into(self, other: "_Block") -> bool:
        """Whether only an empty column parts another block from this table."""
        if self.header is None or not other.filled[self.header].any():
            return False
        ours = self.is_data & self.wide
        ours[: self.header[-1] + 1] = False
        alike = {*self.text(self.header[-1])} & {*other.text(self.header[-1])} & {*self.names}
        longer = other.numbers[self.header[-1] + 1 :][self.filled[self.header[-1] + 1 :] == 0].any()
        covered = other.filled[ours] > 0
        complete = covered.all() if other.substantial else covered.sum() >= 0.8 * covered.size
        return bool(complete and not longer and not alike - {""})

    def read(self) -> Found:
        assert self.header is not None
        body = np.flatnonzero(self.filled)
        skipped = {"above the header": body[body < self.header[0]]}
        body = body[body > self.header[-1]]
        for why, test in (
            ("the header again", self.repeats_header),
            ("totals or averages", self.sums_up),
            ("notes", self.is_note),
        ):
            skipped[why] = test(body) if body.size else body
            body = np.setdiff1d(body, skipped[why], assume_unique=True)
        notes = [f"Skipped {rows(_numbered(at))}: {why}." for why, at in skipped.items() if at.size]
        if len(self.header) > 1:
            notes.insert(0, f"Joined {rows(_numbered(np.array(self.header)))} into the header.")
        return Found(self.frame(body), notes, self.substantial)

    def repeats_header(self, body: Places) -> Places:
        header = [[text.casefold() for text in self.text(row)] for row in self.header or ()]
        suspects = body[~self.is_data[body] | (self.misplaced[body] > 0)]
        same = [[text.casefold() for text in self.text(row)] in header for row in suspects]
        return suspects[np.array(same, dtype=bool)]

    def sums_up(self, body: Places) -> Places:
        """Rows labelled "Total" or "Mean", unless that is just one of a column's categories."""
        found = []
        for place in np.flatnonzero((self.kind[body] == WORD).any(axis=0)):
            cells = self.sheet.cells[body, self.columns[place]]
            words = pd.unique(cells[self.kind[body, place] == WORD])
            hit = pd.Index(cells).isin([word for word in words if _SUMMARY.fullmatch(word)])
            at, data = body[hit], body[~hit & self.is_data[body] & self.wide[body]]
            closing = data.size and (at > data[-1]).all() and len({*cells[hit]}) == len(at)
            if closing or self.numeric[place] or (self.filled[at] < self.usual_width).all():
                found.extend(at)
        return np.unique(np.array(found, dtype=np.intp))

    def is_note(self, body: Places) -> Places:
        """Rows of words alone, and short rows that follow the table after an empty one."""
        if not self.numbers.any():
            return body[:0]
        wordy = body[self.numbers[body] == 0]
        self.refuse_second_table(wordy, body)
        lone = (
            (self.filled[wordy] == 1) & (self.usual_width > 1) & (self.kind[wordy] == WORD).any(1)
        )
        short = (self.misplaced[wordy] > 0) & (self.filled[wordy] < self.usual_width)
        last = body[self.wide[body] & self.is_data[body]].max(initial=body[0])
        breaks = last + np.flatnonzero(self.filled[last:] == 0)
        after = body[body > breaks[0]] if breaks.size else body[:0]
        closing = wordy[(wordy > last) & (self.misplaced[wordy] > 1)]
        return np.unique(np.concatenate([wordy[lone | short], after, closing]))

    def refuse_second_table(self, wordy: Places, body: Places) -> None:
        starts = [
            row
            for row in wordy[self.misplaced[wordy] > 1]
            if self.is_data[row + 1 : row + 3].sum() == 2
            and (self.wide[row] or not self.filled[row - 1])
            and len({*self.text(row)} - {""}) == self.filled[row]
            and max(map(len, self.text(row))) < 40
        ]
        if starts:
            tops = [(self.header or [0])[0], *starts]
            ends = [body[self.is_data[body] & (body < row)].max(initial=0) for row in starts]
            raise _several(map(self.area, tops, [*ends, body[-1]]))

    def frame(self, body: Places) -> pd.DataFrame:
        filled = self.kind[body] != BLANK
        named = np.array([bool(name) for name in self.names])
        self.refuse_ragged(body, np.flatnonzero(named)[-1])
        kept = np.flatnonzero(named | filled.any(axis=0))
        letters = [column_letters(self.columns[place] + 1) for place in kept]
        names = pd.Index(
            [
                self.names[at] or f"Unnamed: {letter}"
                for at, letter in zip(kept, letters, strict=True)
            ]
        )
        if names.has_duplicates:
            name = names[names.duplicated()][0]
            raise DataError(
                f"columns {listing(np.array(letters)[names == name])} are all named {name!r}. "
                "Rename them, or choose some with cells= (--cells)."
            )
        cells = self.sheet.cells[np.ix_(body, self.columns[kept])]
        return pd.DataFrame(cells, _numbered(body), names, dtype=object)

    def refuse_ragged(self, body: Places, last_named: int) -> None:
        """In a text file, a cell too many or too few shifts every cell after it."""
        if (separator := self.sheet.separator) is None:
            return
        beyond = self.kind[body, last_named + 1 :]
        # Words after a last column of numbers cannot have been pushed out of it: they are remarks.
        ragged = (beyond == NUMBER if self.numeric[last_named] else beyond != BLANK).any(axis=1)
        if separator == " ":
            ragged |= self.kind[body, last_named] == BLANK
        if ragged.any():
            raise DataError(
                f"the cells of {rows(_numbered(body[ragged]))} do not match the header's "
                f"{last_named + 1} names. Look for a stray {separator!r} or a missing name."
            )


def _numbered(places: Places) -> pd.Index:
    return pd.Index(places + 1, name=FILE_ROW)
