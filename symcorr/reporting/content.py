"""What a report says, and in what order. Every format draws this one description."""

from collections.abc import Iterator

import pandas as pd

from symcorr.assessment.life_display import overview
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
    return Document(f"{kind} {_subject(model)}", [Verdict(model.verdict), *_body(model, ranking)])


def _body(model: Model, ranking: pd.DataFrame | None) -> Iterator[Block]:
    if ranking is not None:
        yield Verdict(overview(ranking))
    yield from the_model(model)
    for label, statements in model.facts().items():
        if label not in _PLACED and any(statements):
            yield Paragraph(f"{label}. {' '.join(statements)}")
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
    return f"{quantity.label}, {name}"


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
    if record:
        rows = [["Data", record.file or "a table in memory"], ["SHA-256", record.sha256]]
        rows += [["Program", f"symcorr {record.version}"], ["Seed", str(record.random_state)]]
        yield Table("record", "Where the model came from.", ["Item", "Value"], rows)
        yield Paragraph("This call repeats the fit:")
        yield Code(record.call)
    rows = [[role, "", "", ""] for role in ("Prepared by", "Checked by")]
    yield Table("approval", "Approval.", ["Role", "Name", "Signature", "Date"], rows)
