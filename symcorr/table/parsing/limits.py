"""The largest tables that are read, and measuring a workbook before it is opened."""

import io
import re
import zipfile
from collections.abc import Iterator

from symcorr.errors import DataError
from symcorr.table.parsing.addresses import column_number

MAX_BYTES = 250_000_000
MAX_ROWS = 1_000_000
MAX_COLUMNS = 2_000
MAX_CELLS = 20_000_000

_XLSX_CELL = re.compile(rb"<(?:\w+:)?c\s(?:[^<>]*\s)?r=[\"']([A-Z]+)(\d+)[^<>]*(?<!/)>")
_ODS_TAG = re.compile(rb"<table:(?:covered-)?table(-row|-cell|)(?=[\s/>])([^<>]*)>")
_ODS_REPEAT = re.compile(rb"-repeated=[\"'](\d{1,18})")


def check_size(size: int) -> None:
    """Refuse a file of too many bytes."""
    if size > MAX_BYTES:
        raise DataError(
            f"it holds {size / 1e6:,.0f} MB unpacked, and the limit is {MAX_BYTES / 1e6:,.0f} MB. "
            "Save only the rows and columns that you need."
        )


def check_shape(rows: int, columns: int) -> None:
    """Refuse a sheet of too many rows, columns or cells."""
    for count, most, what in (
        (rows, MAX_ROWS, "rows"),
        (columns, MAX_COLUMNS, "columns"),
        (rows * columns, MAX_CELLS, "cells"),
    ):
        if count > most:
            raise DataError(
                f"it spans {count:,} {what} or more, and the limit is {most:,}. "
                "Save only the rows and columns that you need."
            )


def check_archive(raw: bytes) -> None:
    """Refuse a zipped workbook that would be too large once opened.

    A few bytes can stand for billions of cells, and the reader allocates them all.
    """
    with zipfile.ZipFile(io.BytesIO(raw)) as archive:
        check_size(sum(member.file_size for member in archive.infolist()))
        for member in archive.infolist():
            extents = _ods_extents if member.filename == "content.xml" else _xlsx_extents
            for rows, columns in extents(archive.read(member)):
                check_shape(rows, columns)


def _xlsx_extents(xml: bytes) -> Iterator[tuple[int, int]]:
    rows, letters = 0, set()
    for cell in _XLSX_CELL.finditer(xml):
        letters.add(cell[1][:4])
        rows = max(rows, int(cell[2][:18]))
    yield rows, max((column_number(each.decode()) for each in letters), default=0)


def _ods_extents(xml: bytes) -> Iterator[tuple[int, int]]:
    row = column = widest = 0
    for tag in _ODS_TAG.finditer(xml):
        repeat = _ODS_REPEAT.search(tag[2])
        count = int(repeat[1]) if repeat else 1
        if tag[1] == b"-cell":
            column += count
            if b"value" in tag[2]:
                widest = max(widest, column)
                yield row, widest
        elif tag[1] == b"-row":
            row, column = row + count, 0
        else:
            row = widest = 0
