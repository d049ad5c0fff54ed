"""Text, JSON and tables out, so that no terminal acts on the user's text."""

import codecs
import io
import json
import sys
import unicodedata
from pathlib import Path
from typing import TYPE_CHECKING, Any

from symcorr.errors import DataError
from symcorr.files import check_output

if TYPE_CHECKING:
    import pandas as pd

_PLAIN = str.maketrans(
    {"−": "-", "–": "-", "·": "*", "×": "x", "÷": "/", "±": "+/-", "…": "...", "µ": "u"}
    | {"≤": "<=", "≥": ">=", "√": "sqrt", "→": "->"}
)


def prepare_streams() -> None:
    """Let a console or pipe with a narrow encoding print every result, in plainer signs."""
    codecs.register_error("symcorr", _plainer)
    for stream in (sys.stdout, sys.stderr):
        if isinstance(stream, io.TextIOWrapper):
            stream.reconfigure(errors="symcorr")


def _plainer(error: Any) -> tuple[str, int]:
    text = unicodedata.normalize("NFKC", error.object[error.start : error.end].translate(_PLAIN))
    return text.encode("ascii", "backslashreplace").decode("ascii"), error.end


def show(text: str) -> None:
    """Print a result."""
    from symcorr.expression.printing.notations import printable

    print("\n".join(map(printable, text.split("\n"))), flush=True)


def tell(message: str) -> None:
    """Print a note or an error as one line on standard error."""
    from symcorr.expression.printing.notations import printable

    print(printable(message), file=sys.stderr)


def show_json(data: Any) -> None:
    """Print plain data as standard JSON, in which NaN and infinity are null."""
    text = json.dumps(data, default=lambda x: x.tolist() if hasattr(x, "tolist") else str(x))
    print(json.dumps(json.loads(text, parse_constant=lambda _: None), indent=2), flush=True)


def check_table_path(path: Path, *inputs: Path) -> None:
    """Refuse a path that `write_table` could not write."""
    if path.suffix.lower() not in (".csv", ".xlsx"):
        raise DataError(f"Cannot write a table to {path}: its name must end in .csv or .xlsx.")
    check_output(path, *inputs)


def write_table(table: "pd.DataFrame", path: Path | None) -> None:
    """Write a table without its index: as CSV or Excel by the suffix, or to standard output."""
    from symcorr.reporting.tables import as_csv, save_table

    if path is not None:
        save_table(table, path)
    elif sys.stdout.isatty():
        show(as_csv(table).rstrip("\n"))
    else:
        sys.stdout.flush()
        sys.stdout.buffer.write(as_csv(table).encode("utf-8"))
        sys.stdout.buffer.flush()
