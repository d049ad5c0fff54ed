"""What a report is made of. The content is described once, and each format draws it."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from math import isfinite

import numpy as np

from symcorr.expression.printing.splitting import width
from symcorr.expression.printing.typesetting import Typesetter
from symcorr.expression.tree import Node
from symcorr.models.summary import number

# The characters that fit across a page: of an equation, and of a table's smaller type.
EQUATION_WIDTH = 74
TABLE_WIDTH = 104
_NARROWEST_TABLE, _PADDING, _LONGEST_WORD, _TO_WRITE_IN = 0.6, 2.5, 24, 25
_UNBROKEN = 9


@dataclass(frozen=True)
class Amount:
    """A number in a table: ``text`` on a page, and ``value`` in a spreadsheet."""

    value: float
    text: str


Cell = str | Amount | Node


def amount(value: float, figures: int = 3) -> Cell:
    """A value to so many figures, or an empty cell if there is none."""
    return Amount(float(value), number(value, figures)) if isfinite(value) else ""


@dataclass(frozen=True)
class Heading:
    text: str


@dataclass(frozen=True)
class Paragraph:
    text: str


@dataclass(frozen=True)
class Verdict:
    """The paragraph to read if one reads no other."""

    text: str


@dataclass(frozen=True)
class Bullets:
    items: Sequence[str]


@dataclass(frozen=True)
class Code:
    text: str


@dataclass(frozen=True)
class Equations:
    """Displayed equations, as pairs of a left and a right side whose columns are symbols."""

    name: str
    sides: Sequence[tuple[Node, Node]]

    def lines(self, typesetter: Typesetter) -> list[str]:
        """The markup of each equation."""
        equals = typesetter.marks.sign("=")
        return [equals.join(map(typesetter.sum, sides)) for sides in self.sides]


@dataclass(frozen=True)
class Table:
    """A table. On pages it stops after ``most`` rows."""

    name: str
    caption: str
    header: Sequence[str]
    rows: Sequence[Sequence[Cell]]
    most: int = 100

    def abridged(self) -> "Table":
        """The table as pages show it."""
        if len(self.rows) <= self.most:
            return self
        more = f" The first {self.most} of {len(self.rows):,} rows; a report in .xlsx has them all."
        return replace(self, caption=self.caption + more, rows=self.rows[: self.most])

    def without_empty_columns(self) -> "Table":
        """The table without the columns in which no row has anything to say."""
        kept = [n for n, cells in enumerate(self._columns()) if any(c != "" for c in cells)]
        rows = [[row[n] for n in kept] for row in self.rows]
        return replace(self, header=[self.header[n] for n in kept], rows=rows)

    def numeric(self) -> list[bool]:
        """Which columns hold amounts, and so are set to the right."""
        return [any(isinstance(cell, Amount) for cell in cells) for cells in self._columns()]

    def shares(self) -> list[float]:
        """Each column's share of the page's width: its longest word, then as its text needs."""
        least, most = np.zeros((2, len(self.header)))
        for place, (title, cells) in enumerate(zip(self.header, self._columns(), strict=True)):
            words = [w for c in [title, *cells] for w in (c.split() if isinstance(c, str) else [c])]
            least[place] = _PADDING + 1.2 * max(map(_width, words), default=0)
            widest = max(map(_width, cells), default=0) or _TO_WRITE_IN
            most[place] = max(least[place], _PADDING + widest)
            if widest <= _UNBROKEN:
                least[place] = most[place]
            if len(self.header) <= 6:
                most[place] = max(most[place], _PADDING + 1.1 * len(title))
            if not any(isinstance(cell, Node) for cell in cells):
                least[place] = min(least[place], _LONGEST_WORD)
        room = (TABLE_WIDTH - least.sum()) / max((most - least).sum(), 1)
        widths = least + np.clip(room, 0, 1) * (most - least)
        whole = np.clip(1.3 * widths.sum() / TABLE_WIDTH, _NARROWEST_TABLE, 1)
        return (whole * widths / widths.sum()).tolist()

    def _columns(self) -> list[list[Cell]]:
        return [[row[place] for row in self.rows] for place in range(len(self.header))]


@dataclass(frozen=True)
class Picture:
    """A plot, as PNG bytes with its size in inches."""

    name: str
    caption: str
    png: bytes
    inches: tuple[float, float]


Block = Heading | Paragraph | Verdict | Bullets | Code | Equations | Table | Picture


@dataclass(frozen=True)
class Document:
    title: str
    blocks: Sequence[Block]

    def abridged(self) -> "Document":
        """The document as pages show it."""
        blocks = [b.abridged() if isinstance(b, Table) else b for b in self.blocks]
        return replace(self, blocks=blocks)

    def label(self, block: Table | Picture) -> str:
        """A table's or a picture's number and caption."""
        alike = [other for other in self.blocks if type(other) is type(block)]
        kind = "Table" if isinstance(block, Table) else "Figure"
        return f"{kind} {alike.index(block) + 1}. {block.caption}"


def _width(cell: Cell) -> float:
    if isinstance(cell, Node):
        return 1.15 * width(cell)
    return len(cell.text if isinstance(cell, Amount) else cell)
