"""The sections that close a report: what was assumed, how to repeat the fit, and who signs."""

from collections.abc import Iterator

from symcorr import __version__
from symcorr.models.equation import Equation
from symcorr.models.model import Model
from symcorr.reporting.document import Block, Bullets, Code, Heading, Paragraph, Table


def assumptions(model: Model) -> Iterator[Block]:
    """The source of a law, and what was done to the data."""
    yield Heading("The data, and what was assumed")
    if isinstance(model, Equation) and model.citation:
        yield Paragraph(f"Source: {model.citation}")
    if model.record:
        yield Paragraph(f"The table gave {model.record.rows:,} complete rows.")
    if notes := list(filter(None, model.notes)):
        yield Bullets(notes)


def provenance(model: Model) -> Iterator[Block]:
    """What is needed to repeat the fit, and room to sign."""
    yield Heading("Record")
    if (record := model.record) is None:
        yield Paragraph(f"Written by symcorr {__version__}.")
    else:
        rows = [["Data", record.file or "a table in memory"], ["SHA-256", record.sha256]]
        rows += [["Program", f"symcorr {record.version}"], ["Seed", str(record.random_state)]]
        yield Table("record", "Where the model came from.", ["Item", "Value"], rows)
        yield Paragraph(
            "The fit was cut short. Left to finish, its call may give another model:"
            if model.cut_short
            else "This call repeats the fit:"
        )
        yield Code(record.call)
    rows = [[role, "", "", ""] for role in ("Prepared by", "Checked by")]
    yield Table("approval", "Approval.", ["Role", "Name", "Signature", "Date"], rows, to_sign=True)
