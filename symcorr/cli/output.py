"""Text, JSON and tables out, so that no terminal or spreadsheet acts on the user's text."""

import codecs
import io
import json
import re
import sys
import unicodedata
from pathlib import Path
from typing import TYPE_CHECKING, Any

from symcorr.errors import DataError
from symcorr.files import check_output, replacing

if TYPE_CHECKING:
    import pandas as pd

_PLAIN = str.maketrans(
    {"−": "-", "–": "-", "·": "*", "×": "x", "÷": "/", "±": "+/-", "…": "...", "µ": "u"}
    | {"≤": "<=", "≥": ">=", "√": "sqrt", "→": "->"}
)
# A spreadsheet may start a cell at a semicolon, a tab or a line's end, whatever the quotes say.
_FORMULA = re.compile(r"(^|[;\t\r\n])(?=[\s\"]*[=+\-@])(?![-+]?\d*\.?\d*$)")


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
    if path is None:
        text = _as_csv(table)
        if sys.stdout.isatty():
            show(text.rstrip("\n"))
        else:
            sys.stdout.flush()
            sys.stdout.buffer.write(text.encode("utf-8"))
            sys.stdout.buffer.flush()
        return
    with replacing(path) as draft:
        if path.suffix.lower() == ".csv":
            # The byte-order mark is what tells Excel that the text is UTF-8.
            draft.write_text(_as_csv(table), encoding="utf-8-sig", newline="")
        else:
            _as_workbook(table, draft)


def _as_csv(table: "pd.DataFrame") -> str:
    def inert(cell: object) -> object:
        return _FORMULA.sub(r"\1'", cell) if isinstance(cell, str) else cell

    guarded = table.apply(lambda x: x if x.dtype.kind in "fiubM" else x.astype(object).map(inert))
    return guarded.rename(columns=inert).to_csv(index=False, lineterminator="\n")


def _as_workbook(table: "pd.DataFrame", path: Path) -> None:
    import pandas as pd

    with path.open("wb") as file, pd.ExcelWriter(file, engine="xlsxwriter") as writer:
        sheet = writer.book.add_worksheet("Sheet1")
        sheet.add_write_handler(str, lambda s, *cell: s.write_string(*cell) if cell[2] else None)
        table.to_excel(writer, index=False, freeze_panes=(1, 0))
        sheet.autofit()
