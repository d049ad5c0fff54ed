"""The section on what else would have served."""

from collections.abc import Iterable, Iterator

from symcorr.expression.printing.typesetting import to_text
from symcorr.expression.tree import Lookup, constants_of
from symcorr.models.equation import Equation
from symcorr.models.equation_summary import symbols_for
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
    front = model.front.head(_SHOWN)
    others = [each for each in front["equation"] if each is not model]
    further = _further_symbols(model, others)
    symbols = model.short_names | further
    rows = [
        [
            "The equation above" if row.chosen else to_text(row.equation.rounded, symbols),
            exactly(row.size),
            amount(row.error),
        ]
        for row in front.itertuples()
    ]
    for law in model.references:
        rows.append([f"Catalogue law: {law.name}", exactly(law.formula.size), amount(law.error)])
    header = ["Formula", "Size", f"{on_scale('RMSE', model.loss)} in training"]
    yield Table("alternatives", _caption(others, further), header, rows)


def _further_symbols(chosen: Equation, others: Iterable[Equation]) -> dict[str, str]:
    """Symbols for the columns that the legend lacks. A formula's own may clash with the legend."""
    reads = {name for other in others for name in other.used} - set(chosen.used)
    columns = [column for name, column in chosen.offered.items() if name in reads]
    return symbols_for(columns, taken=chosen.short_names.values())


def _caption(others: Iterable[Equation], further: dict[str, str]) -> str:
    caption = "Other formulas for the same table. Size counts symbols and operations."
    if meanings := [f"{symbol} is {name}" for name, symbol in further.items() if symbol != name]:
        caption += f" Here {'; '.join(meanings)}."
    if any(isinstance(leaf, Lookup) for other in others for leaf in constants_of(other.formula)):
        caption += " Each formula has its own values for a category's levels, which are not shown."
    return caption
