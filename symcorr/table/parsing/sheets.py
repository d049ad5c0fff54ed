"""Bytes to sheets of cells. Nothing is interpreted yet: a cell is text, or a workbook's number."""

import csv
import io
import re
import zipfile
import zlib
from collections import Counter
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass
from functools import partial
from itertools import islice

import charset_normalizer
import numpy as np
from numpy.typing import NDArray
from python_calamine import (
    CalamineError,
    CalamineSheet,
    CalamineWorkbook,
    MergedCellsNotSupported,
    PasswordError,
    SheetVisibleEnum,
)

from symcorr.errors import DataError
from symcorr.table.parsing import limits

_ZIP, _OLD_EXCEL = b"PK\x03\x04", b"\xd0\xcf\x11\xe0"
_DAMAGE = (CalamineError, zipfile.BadZipFile, zlib.error, EOFError, OSError, RuntimeError)
_SEPARATORS = "\t;|,"
_SAMPLE_LINES = 300
# Nearly any bytes pass for this encoding, so it is always a guess.
_WESTERN = "Read as Western Windows text. If names look garbled, give encoding= (--encoding)."
_SPACED_CELL = re.compile(r'"([^"]*)"|(\S+(?: [(\[]\S+)?)')


@dataclass(frozen=True)
class Sheet:
    """A rectangle of cells from A1, blanks being empty text."""

    cells: NDArray[np.object_]
    #: The row, first column and last column of each cell that is merged sideways.
    spans: tuple[tuple[int, int, int], ...] = ()
    #: What parts a text file's cells; None for a workbook.
    separator: str | None = None
    #: What was assumed in decoding it.
    notes: tuple[str, ...] = ()


def open_sheets(raw: bytes, encoding: str | None) -> dict[str, Callable[[], Sheet]]:
    """A reader for each of a file's sheets, by name, hidden ones last. Text has one, unnamed."""
    if not raw.startswith((_ZIP, _OLD_EXCEL)):
        return {"": lambda: _text_sheet(*_decode(raw, encoding))}
    book = _workbook(raw)
    sheets = sorted(book.sheets_metadata, key=lambda each: each.visible != SheetVisibleEnum.Visible)
    return {each.name: partial(_workbook_sheet, book, each.name) for each in sheets}


def _workbook(raw: bytes) -> CalamineWorkbook:
    try:
        if raw.startswith(_ZIP):
            limits.check_archive(raw)
        return CalamineWorkbook.from_filelike(io.BytesIO(raw))
    except PasswordError as error:
        raise DataError("it has a password. Save a copy without one.") from error
    except _DAMAGE as error:
        raise _damaged() from error


def _damaged() -> DataError:
    return DataError("it is damaged, or is not a workbook. Save it again as .xlsx or CSV.")


def _workbook_sheet(book: CalamineWorkbook, name: str) -> Sheet:
    try:
        sheet, merged = _with_merged_ranges(book, name)
    except CalamineError as error:
        raise _damaged() from error
    cells = _rectangle(map(_plain, row) for row in sheet.to_python(skip_empty_area=False))
    spans = []
    for (top, left), (bottom, right) in merged:
        if top < cells.shape[0] and left < cells.shape[1]:
            cells[top : bottom + 1, left] = cells[top, left]
            spans.append((top, left, right))
    return Sheet(cells, tuple(spans))


def _with_merged_ranges(book: CalamineWorkbook, name: str) -> tuple[CalamineSheet, list]:
    try:
        sheet = book.get_sheet_by_name(name, load_merged_cells=True)
    except MergedCellsNotSupported:  # An .ods file.
        return book.get_sheet_by_name(name, load_merged_cells=False), []
    return sheet, sheet.merged_cell_ranges or []


def _plain(cell: object) -> float | str:
    return float(cell) if type(cell) in (float, int) else str(cell).strip()  # type: ignore[arg-type]


def _decode(raw: bytes, encoding: str | None) -> tuple[str, tuple[str, ...]]:
    remedy = "Name its encoding with encoding= (--encoding), such as 'gbk' or 'cp1251'."
    if encoding is None:
        match = charset_normalizer.from_bytes(
            raw, cp_isolation=["utf_8", "utf_16", "cp1252"]
        ).best()
        if match is None:
            raise DataError(f"it is not UTF-8, UTF-16 or Western Windows text. {remedy}")
        return str(match), (_WESTERN,) if match.encoding == "cp1252" else ()
    try:
        return raw.decode(encoding).removeprefix("\ufeff"), ()
    except (LookupError, UnicodeError) as error:
        raise DataError(f"it cannot be read as {encoding!r}. {remedy}") from error


def _text_sheet(text: str, notes: tuple[str, ...]) -> Sheet:
    text = text.replace("\0", "")
    limits.check_shape(max(text.count("\n"), text.count("\r")), 1)
    separator = _separator(text)
    lines = io.StringIO(text, newline="")
    if separator == " ":
        return Sheet(_rectangle(_aligned(lines)), separator=separator, notes=notes)
    limits.check_shape(1, max((line.count(separator) for line in lines), default=0))
    lines.seek(0)
    return Sheet(_rectangle(_records(lines, separator)), separator=separator, notes=notes)


def _records(lines: Iterable[str], separator: str) -> Iterator[Iterable[str]]:
    row = 0
    try:
        for record in csv.reader(lines, delimiter=separator, skipinitialspace=True, strict=True):
            row += 1
            yield map(str.strip, record)
    except csv.Error as error:
        raise DataError(
            f"row {row + 1} has an unmatched quotation mark or an overlong cell. Correct that row."
        ) from error


def _aligned(lines: Iterable[str]) -> Iterator[list[str]]:
    """The cells of each line. Where only that fits the other lines, a single space parts none."""
    lines = list(lines)
    widths = Counter(len(_spaced(line)) for line in lines[:_SAMPLE_LINES] if line.strip())
    width = max(widths, key=lambda each: (widths[each], -each), default=0)
    for line in lines:
        cells = _spaced(line)
        wide = re.split(r"\s{2,}", line.strip(), maxsplit=width) if len(cells) > width else cells
        yield [cell.strip('"') for cell in wide] if len(wide) == width else cells


def _spaced(line: str) -> list[str]:
    """The cells of a line that spaces part. A unit in brackets stays with its name."""
    cells = islice(_SPACED_CELL.finditer(line), limits.MAX_COLUMNS + 1)
    return [cell[1] or cell[2] or "" for cell in cells]


def _separator(text: str) -> str:
    """The mark that cuts the most lines into one same number of cells."""
    sample = re.sub(r'"[^"]*"', "x", text[:1_000_000])
    lines = [line for line in sample.splitlines()[:_SAMPLE_LINES] if line.strip()]

    def agreement(mark: str) -> int:
        counts = Counter(line.count(mark) for line in lines if mark in line)
        return max(counts.values(), default=0)

    best = max(_SEPARATORS, key=agreement)
    spaced = sum(
        bool(re.search(r"\S +[-+.]?\d|\d +\S", line)) for line in lines if best not in line
    )
    return " " if spaced > max(1, sum(best in line for line in lines)) else best


def _rectangle(records: Iterable[Iterable[object]]) -> NDArray[np.object_]:
    rows: list[list[object]] = []
    width = 0
    for record in records:
        rows.append(list(record))
        width = max(width, len(rows[-1]))
        if len(rows[-1]) == width:
            limits.check_shape(len(rows), width)
    limits.check_shape(len(rows), width)
    cells = np.full((len(rows), width), "", dtype=object)
    for place, row in zip(cells, rows, strict=True):
        place[: len(row)] = row
    return cells
