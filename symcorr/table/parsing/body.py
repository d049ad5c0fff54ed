"""The rows of a table that are measurements, among repeated headers, totals and notes."""

import re

import numpy as np
import pandas as pd

from symcorr.table.labels import names_site
from symcorr.table.parsing.addresses import Places
from symcorr.table.parsing.blocks import Block, several_tables
from symcorr.table.parsing.numerals import WORD

_SUMMARY = re.compile(
    r"(?i)((grand |sub-? ?)?totals?|sum|mean|average|avg|median|min(imum)?|max(imum)?|count"
    r"|st(andar)?d?\.? ?dev(iation)?|std|sd|summe|mittelwert|合计|总计|平均值?)[.:]?"
)
_SUBTOTAL = re.compile(
    r"(?i)(.+ )?(mean|average|avg|(sub-?)?total)\.?:?( (of|for) .+| \(.+\))?|overall"
)
_LONGEST_NAME = 40


def sift(table: Block) -> tuple[Places, dict[str, Places]]:
    """The rows of measurements, and the other rows that are not blank, by what they are."""
    body = np.flatnonzero(table.filled)
    skipped = {"above the header": body[body < table.header[0]]}
    body = body[body > table.header[-1]]
    for what, find in (
        ("the header again", _repeated_headers),
        ("totals or averages", _summaries),
        ("totals or averages of sites", _subtotals),
        ("notes", _notes),
    ):
        skipped[what] = find(table, body) if body.size else body
        body = np.setdiff1d(body, skipped[what], assume_unique=True)
    return body, skipped


def _repeated_headers(table: Block, body: Places) -> Places:
    def folded(row: int) -> list[str]:
        return [text.casefold() for text in table.text(row)]

    header = [folded(row) for row in table.header]
    suspects = body[~table.is_data[body] | (table.misplaced[body] > 0)]
    return suspects[np.array([folded(row) in header for row in suspects], dtype=bool)]


def _summaries(table: Block, body: Places) -> Places:
    """Rows labelled "Total" or "Mean", unless that is just one of a column's categories."""
    found = []
    for place in np.flatnonzero((table.kind[body] == WORD).any(axis=0)):
        cells = table.sheet.cells[body, table.columns[place]]
        words = pd.unique(cells[table.kind[body, place] == WORD])
        hit = pd.Index(cells).isin([word for word in words if _SUMMARY.fullmatch(word)])
        at, data = body[hit], body[~hit & table.is_data[body] & table.wide[body]]
        closing = data.size and (at > data[-1]).all() and len({*cells[hit]}) == len(at)
        if closing or table.numeric[place] or (table.filled[at] < table.usual_width).all():
            found.extend(at)
    return np.unique(np.array(found, dtype=np.intp))


def _subtotals(table: Block, body: Places) -> Places:
    """Rows whose site is "Mean" or "Oslo average". A run of such rows is a site of that name."""
    found = np.zeros(len(body), dtype=bool)
    for column in table.columns[[names_site(name) for name in table.names]]:
        codes, sites = pd.factorize(table.sheet.cells[body, column])
        summary = np.array([bool(_SUBTOTAL.fullmatch(str(site))) for site in sites])
        summary[codes[1:][codes[1:] == codes[:-1]]] = False
        found |= summary[codes]
    # A table may be made of nothing but its sites' averages.
    return body[found] if 2 * found.sum() < len(body) else body[:0]


def _notes(table: Block, body: Places) -> Places:
    """Rows of words alone, and short rows that follow the table after an empty one."""
    if not table.numbers.any():
        return body[:0]
    wordy = body[table.numbers[body] == 0]
    _refuse_second_table(table, wordy, body)
    filled, misplaced = table.filled[wordy], table.misplaced[wordy]
    lone = (filled == 1) & (table.usual_width > 1) & (table.kind[wordy] == WORD).any(axis=1)
    short = (misplaced > 0) & (filled < table.usual_width)
    last = body[table.wide[body] & table.is_data[body]].max(initial=body[0])
    closing = (wordy > last) & (misplaced > 1)
    breaks = last + np.flatnonzero(table.filled[last:] == 0)
    after = body[body > breaks[0]] if breaks.size else body[:0]
    return np.union1d(wordy[lone | short | closing], after)


def _refuse_second_table(table: Block, wordy: Places, body: Places) -> None:
    starts = [row for row in wordy[table.misplaced[wordy] > 1] if _starts_table(table, row)]
    if starts:
        ends = [body[table.is_data[body] & (body < row)].max(initial=0) for row in starts]
        raise several_tables(map(table.area, [table.header[0], *starts], [*ends, body[-1]]))


def _starts_table(table: Block, row: int) -> bool:
    """Whether a row of words has short, distinct names, and data right below."""
    text = table.text(row)
    return (
        table.is_data[row + 1 : row + 3].sum() == 2
        and (table.wide[row] or not table.filled[row - 1])
        and len({*text} - {""}) == table.filled[row]
        and max(map(len, text)) < _LONGEST_NAME
    )
