"""Writing a worksheet from top to bottom, so that text always stays text."""

from collections.abc import Sequence
from dataclasses import dataclass
from math import ceil, isfinite
from typing import Any

from rich.cells import cell_len
from xlsxwriter import Workbook
from xlsxwriter.utility import xl_rowcol_to_cell

from symcorr.expression.printing.notations import printable

_NAVY = "#1F3A5F"
_TEXT = {"valign": "top", "text_wrap": True}
_CELL = _TEXT | {"bottom": 1, "bottom_color": "#D5D9DE", "align": "left"}
_INPUT = {"bg_color": "#FFF6CC", "border": 1, "border_color": "#B8BFC8", "align": "left"}
_STYLES: dict[str, dict[str, Any]] = {
    "prose": _TEXT,
    "title": _TEXT | {"bold": True, "font_size": 16, "font_color": _NAVY},
    "heading": {"bold": True, "font_size": 13, "font_color": _NAVY},
    "verdict": _TEXT | {"bold": True, "bg_color": "#EEF2F7"},
    "caption": _TEXT | {"italic": True, "font_color": "#444444"},
    "header": _CELL | {"bold": True, "font_color": "white", "bg_color": _NAVY},
    "cell": _CELL,
    "input": _INPUT,
    "text input": _INPUT | {"num_format": "@"},
    "result": _CELL | {"bold": True, "bg_color": "#EEF2F7"},
    "flagged": {"bold": True, "font_color": "#9C0006", "bg_color": "#FFC7CE"},
}
_FOUR_FIGURES = "[>=100]0.0;[>=0.1]0.000;General"
_LINE_POINTS, _TALLEST = 15, 409


class Book:
    """A workbook with its styles."""

    def __init__(self, workbook: Workbook) -> None:
        self.workbook = workbook
        self._formats: dict[tuple[str, str], Any] = {}

    def style(self, name: str, shown: str = "") -> Any:
        """A style by its name, with a number format if one is given."""
        if (name, shown) not in self._formats:
            number_format = {"num_format": shown} if shown else {}
            self._formats[name, shown] = self.workbook.add_format(_STYLES[name] | number_format)
        return self._formats[name, shown]

    def sheet(self, name: str, widths: Sequence[float]) -> "Sheet":
        """A new sheet with columns of these widths, which prints one page wide."""
        sheet = self.workbook.add_worksheet(name)
        for place, width in enumerate(widths):
            sheet.set_column(place, place, width)
        sheet.hide_gridlines(2)
        sheet.set_paper(9)
        sheet.fit_to_pages(1, 0)
        return Sheet(self, sheet, widths)


@dataclass
class Sheet:
    """A worksheet, and the row that is being written."""

    book: Book
    sheet: Any
    widths: Sequence[float]
    row: int = 0

    def put(self, place: int, value: str | float, style: str = "cell", shown: str = "") -> None:
        """Write one cell of the current row."""
        look = self.book.style(style, shown)
        if not isinstance(value, str):
            self.sheet.write_number(self.row, place, value, look)
        elif value:
            # XlsxWriter copies text between <r> and </r> into the file as XML.
            text = printable(value) + " " * (value.startswith("<r>") and value.endswith("</r>"))
            self.sheet.write_string(self.row, place, text, look)
        else:
            self.sheet.write_blank(self.row, place, None, look)

    def formula(self, place: int, text: str, value: str | float, style: str = "cell") -> None:
        """Write a formula with its value, for the viewers that do not calculate."""
        shown = _FOUR_FIGURES if style == "result" else ""
        stored = value if isinstance(value, str) or isfinite(value) else "#NUM!"
        self.sheet.write_formula(self.row, place, text, self.book.style(style, shown), stored)

    def line(self, cells: Sequence[str | float | None], style: str = "cell") -> None:
        """Finish the row with these cells; None leaves one as it is."""
        self.fit(cells)
        for place, value in enumerate(cells):
            if value is not None:
                self.put(place, value, style)
        self.row += 1

    def fit(self, cells: Sequence[object]) -> None:
        """Make the row tall enough for its wrapped text, which not every viewer does itself."""
        texts = zip(cells, self.widths, strict=False)
        lines = max(ceil(1.1 * cell_len(c) / w) if isinstance(c, str) else 1 for c, w in texts)
        if lines > 1:
            self.sheet.set_row(self.row, min(_LINE_POINTS * lines, _TALLEST))

    def header(self, titles: Sequence[str]) -> None:
        """A row of column titles."""
        self.line(titles, "header")

    def prose(self, text: str, style: str = "prose") -> None:
        """A paragraph across all the columns."""
        size = _STYLES[style].get("font_size", 11) / 11
        lines = max(1, ceil(1.05 * size * cell_len(text) / sum(self.widths)))
        self.sheet.merge_range(
            self.row, 0, self.row, len(self.widths) - 1, "", self.book.style(style)
        )
        self.sheet.set_row(self.row, min(_LINE_POINTS * size * lines + 3, _TALLEST))
        self.put(0, text, style)
        self.row += 1

    def define(self, name: str, place: int) -> None:
        """Give a name to a cell of the current row."""
        cell = xl_rowcol_to_cell(self.row, place, row_abs=True, col_abs=True)
        self.book.workbook.define_name(name, f"={self.sheet.name}!{cell}")

    def flag(self, cells: str, good: str) -> None:
        """Turn the cells red whenever they say anything else."""
        first = cells.partition(":")[0].replace("$", "")
        rule = {"type": "formula", "criteria": f'=AND({first}<>"{good}",{first}<>"")'}
        self.sheet.conditional_format(
            cells.replace("$", ""), rule | {"format": self.book.style("flagged")}
        )
