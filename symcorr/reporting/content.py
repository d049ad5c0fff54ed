"""What a report says, and in what order. Every format draws this one description."""

from collections.abc import Iterator
from functools import partial

import pandas as pd

from symcorr import __version__
from symcorr.assessment import comparison_text
from symcorr.assessment.comparison import Comparison
from symcorr.assessment.life_display import overview
from symcorr.corrosion.units import split_header
from symcorr.models.equation import Equation
from symcorr.models.model import Model
from symcorr.reporting.about_evidence import accuracy, alternatives, drivers
from symcorr.reporting.about_formula import the_model, worked_example
from symcorr.reporting.about_life import remaining_lives
from symcorr.reporting.document import (
    Block,
    Bullets,
    Code,
    Document,
    Heading,
    Paragraph,
    Table,
    Verdict,
)
from symcorr.reporting.pictures import picture

# The labels of a summary whose facts have a section or a table of their own.
_PLACED = {
    "Valid for",
    "Held out",
    "Recurs",
    "Data",
    "Constants",
    "Physics",
    "Others",
    "Known laws",
    "Source",
    "Notes",
}


def of_model(model: Model, ranking: pd.DataFrame | None) -> Document:
    """The report on one model."""
    kind = "An equation for" if isinstance(model, Equation) else "A model of"
    blocks = [*_verdicts(model.verdict, ranking), *_body(model, ranking)]
    return Document(f"{kind} {_subject(model)}", blocks)


def of_comparison(comparison: Comparison, ranking: pd.DataFrame | None) -> Document:
    """The report on a comparison, and then on the model that it recommends."""
    best, (first, *others) = comparison.best, comparison.sentences()
    cells, notes = comparison.cells(), comparison_text.notes(comparison)
    height = 0.9 + 0.25 * len(cells)
    blocks = [
        *_verdicts(
            first if comparison.recommended == "mean" else f"{first} {best.verdict}", ranking
        ),
        Heading("The comparison"),
        Paragraph("Every model was fitted to the same rows, and judged on the same held-out ones."),
        *(Paragraph(each) for each in others if each not in [best.verdict, *best.description()]),
        Table(
            "comparison",
            f"The models. {notes[0]}",
            [c[0].upper() + c[1:] for c in cells],
            cells.to_numpy().tolist(),
        ),
        *map(Paragraph, notes[1:-1]),
        picture(
            "errors",
            "Each model's held-out error.",
            partial(comparison.plot, "errors"),
            inches=(6.3, height),
        ),
        Paragraph(f"The rest of this report is on the model “{comparison.recommended}”."),
        *_body(best, ranking),
    ]
    return Document(f"A comparison of models of {_subject(best)}", blocks)


def _verdicts(verdict: str, ranking: pd.DataFrame | None) -> list[Block]:
    return [Verdict(verdict)] if ranking is None else [Verdict(verdict), Verdict(overview(ranking))]


def _body(model: Model, ranking: pd.DataFrame | None) -> Iterator[Block]:
    yield from the_model(model)
    for label, statements in model.facts().items():
        if label not in _PLACED and any(statements):
            yield Paragraph(f"{label}:")
            yield Bullets(list(filter(None, statements)))
    yield from worked_example(model)
    yield from accuracy(model)
    yield from drivers(model)
    yield from alternatives(model)
    if ranking is not None:
        yield from remaining_lives(ranking)
    yield from _provenance(model)


def _subject(model: Model) -> str:
    name, quantity = model.target, model.target_column.quantity
    if quantity is None or quantity.label.casefold() in name.casefold():
        return name
    bare = split_header(name)[0]
    return quantity.label if bare.casefold() in quantity.label else f"{quantity.label} ({bare})"


def _provenance(model: Model) -> Iterator[Block]:
    yield Heading("The data, and what was assumed")
    if isinstance(model, Equation) and model.citation:
        yield Paragraph(f"Source: {model.citation}")
    record, notes = model.record, list(filter(None, model.notes))
    if record:
        yield Paragraph(f"The fit used {record.rows:,} rows.")
    if notes:
        yield Bullets(notes)
    yield Heading("Record")
    if record is None:
        yield Paragraph(f"Written by symcorr {__version__}.")
    else:
        rows = [["Data", record.file or "a table in memory"], ["SHA-256", record.sha256]]
        rows += [["Program", f"symcorr {record.version}"], ["Seed", str(record.random_state)]]
        yield Table("record", "Where the model came from.", ["Item", "Value"], rows)
        yield Paragraph("This call repeats the fit:")
        yield Code(record.call)
    rows = [[role, "", "", ""] for role in ("Prepared by", "Checked by")]
    yield Table("approval", "Approval.", ["Role", "Name", "Signature", "Date"], rows)
