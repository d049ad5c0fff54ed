"""Findings, a table and notes, laid out for a terminal or a notebook."""

import textwrap
from collections.abc import Iterable
from html import escape

import pandas as pd

from symcorr.expression.printing.notations import printable
from symcorr.models.summary import WIDTH


def as_text(findings: Iterable[str], cells: pd.DataFrame, notes: Iterable[str]) -> str:
    """Plain text, with the table's columns aligned."""
    columns = [[printable(cell) for cell in (name, *values)] for name, values in cells.items()]
    padded = [[cell.ljust(max(map(len, column))) for cell in column] for column in columns]
    table = ["  ".join(("", *row)).rstrip() for row in zip(*padded, strict=True)]
    return "\n".join([*_wrapped(findings), "", *table, "", *_wrapped(notes)]).rstrip()


def as_html(findings: Iterable[str], cells: pd.DataFrame, notes: Iterable[str]) -> str:
    """HTML in which the user's text stays text, dollar signs included."""
    above, below = ("<br>".join(map(escape, lines)) for lines in (findings, notes))
    return (
        f'<div class="tex2jax_ignore mathjax_ignore"><p>{above}</p>'
        f"{cells.to_html(index=False, border=0)}<p><small>{below}</small></p></div>"
    )


def _wrapped(lines: Iterable[str]) -> list[str]:
    return [textwrap.fill(printable(line), WIDTH, subsequent_indent="  ") for line in lines]
