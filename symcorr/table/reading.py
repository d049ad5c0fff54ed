"""A file to a DataFrame."""

import hashlib
import os
from pathlib import Path
from typing import Any

import pandas as pd

from symcorr.errors import DataError
from symcorr.files import PathLike
from symcorr.table.frames import FILE_ROW, with_text_headers
from symcorr.table.origin import Source, record


def read_table(path: PathLike, sheet: str | int | None = None) -> pd.DataFrame:
    """Read a table from a CSV file or a workbook."""
    return read_numbered(path, sheet=sheet).reset_index(drop=True)


def read_numbered(path: PathLike, **options: Any) -> pd.DataFrame:
    """`read_table`, indexed by the file's own row numbers, so that messages can give them."""
    path = Path(path)
    if not path.is_file():
        raise DataError(f"There is no file {path}.")
    if path.suffix.lower() in (".xlsx", ".xls", ".ods"):
        frame = pd.read_excel(path, options.get("sheet") or 0, engine="calamine")
    else:
        frame = pd.read_csv(path)
    frame.index = pd.RangeIndex(2, len(frame) + 2, name=FILE_ROW)
    record(frame, Source(path.name, hashlib.sha256(path.read_bytes()).hexdigest()), [])
    return frame


def as_frame(data: pd.DataFrame | PathLike) -> pd.DataFrame:
    """The table that a public function was given, as a DataFrame or as a path."""
    return read_numbered(data) if isinstance(data, str | os.PathLike) else with_text_headers(data)
