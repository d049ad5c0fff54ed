"""The section on what else would have served."""

from collections.abc import Iterator

from symcorr.models.equation import Equation
from symcorr.models.loss import on_scale
from symcorr.models.model import Model
from symcorr.reporting.document import Block, Heading, Paragraph, Table, amount, exactly

_SHOWN = 5


def alternatives(model: Model) -> Iterator[Block]:
    """The other good formulas, and the catalogue laws fitted to the same table."""
    if not isinstance(model, Equation) or len(model.alternatives) + len(model.references) < 2:
        return
    yield Heading("The alternatives")
    tried = " Only the chosen one was tried on rows that it had not seen." * bool(model.validation)
    yield Paragraph(f"These errors are on the fitted rows, which flatters a long formula.{tried}")
    rows = [
        [
            "The equation above" if row.chosen else repr(row.equation).partition(" = ")[2],
            exactly(row.size),
            amount(row.error),
        ]
        for row in model.front.head(_SHOWN).itertuples()
    ]
    for law in model.references:
        rows.append([f"Catalogue law: {law.name}", exactly(law.formula.size), amount(law.error)])
    header = ["Formula", "Size", f"{on_scale('RMSE', model.loss)} in training"]
    yield Table(
        "alternatives",
        "Other formulas for the same table. Size counts symbols and operations.",
        header,
        rows,
    )
