"""Findings, a table and notes, laid out for a terminal or a notebook."""

import textwrap
from collections.abc import Iterable
from html import escape

import pandas as pd

from symcorr.expression.printing.notations import printable
from symcorr.models.summary import WIDTH, aligned, for_notebook

_WRAPPER = textwrap.TextWrapper(
    WIDTH, subsequent_indent="  ", break_long_words=False, break_on_hyphens=False
)


def as_text(findings: Iterable[str], cells: pd.DataFrame, notes: Iterable[str]) -> str:
    """Plain text, with the table's columns aligned."""
    table = [f"  {line}" for line in aligned([cells.columns, *cells.to_numpy()])]
    return "\n".join([*_wrapped(findings), "", *table, "", *_wrapped(notes)]).rstrip()


def as_html(findings: Iterable[str], cells: pd.DataFrame, notes: Iterable[str]) -> str:
    """HTML in which the user's text stays text, dollar signs included."""
    above, below = ("<br>".join(map(escape, lines)) for lines in (findings, notes))
    table = cells.to_html(index=False, border=0)
    return for_notebook(f"<p>{above}</p>{table}<p><small>{below}</small></p>")


def _wrapped(lines: Iterable[str]) -> list[str]:
    return [_WRAPPER.fill(printable(line)) for line in lines]
