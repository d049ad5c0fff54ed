"""The sections on what a model is: its equation, its symbols and its constants."""

from collections.abc import Iterator, Sequence
from math import isfinite

from symcorr.errors import listing
from symcorr.expression.printing.splitting import split
from symcorr.expression.printing.symbols import by_name, relabel
from symcorr.expression.tree import Call, Constant, Lookup, Node, Variable, constants_of, walk
from symcorr.models.equation import Equation
from symcorr.models.model import Model
from symcorr.models.summary import figures_between, span
from symcorr.reporting.document import (
    EQUATION_WIDTH,
    Block,
    Cell,
    Equations,
    Heading,
    Paragraph,
    Table,
    amount,
    exactly,
)
from symcorr.table.columns import Column


def the_model(model: Model) -> Iterator[Block]:
    """The equation or the model's description, and its columns."""
    if isinstance(model, Equation):
        yield Heading("The equation")
        yield _equations("equation", model, relabel(model.rounded, model.short_names))
        if any(isinstance(n, Call) and n.operator == "step" for n in walk(model.formula)):
            yield Paragraph("The function step is 1 from zero upwards, and 0 below.")
        if model.rounded != model.formula:
            yield Paragraph("The constants are rounded, which moves predictions by under 0.1 %.")
    else:
        yield Heading("The model")
        yield Paragraph(" ".join(f"{line.rstrip('.')}." for line in model.description()))
    yield _legend(model)
    if isinstance(model, Equation):
        yield from _categories(model)
        yield from _constants(model)


def split_to_fit(
    equation: Equation, formula: Node, stem: str = "u"
) -> tuple[Node, dict[str, Node]]:
    """A form of the equation, and the named parts that let it fit across a page."""
    symbols = equation.short_names
    taken = [*symbols.values(), *(leaf.name for leaf in constants_of(equation.formula))]
    return split(formula, EQUATION_WIDTH - len(symbols[equation.target]), taken, stem)


def _equations(name: str, equation: Equation, formula: Node, stem: str = "u") -> Equations:
    main, parts = split_to_fit(equation, formula, stem)
    sides = {equation.short_names[equation.target]: main} | parts
    return Equations(name, [(Variable(left), right) for left, right in sides.items()])


def _legend(model: Model) -> Table:
    """The target and the inputs. A column of the table that would say nothing new is left out."""
    symbols = model.short_names if isinstance(model, Equation) else {}
    inputs = [model.offered[name] for name in dict.fromkeys([*model.used, *model.inputs])]
    columns = [model.target_column, *inputs]
    with_units = any(column.unit for column in columns)
    with_headers = any(symbols.get(column.name) != column.name for column in columns)
    with_data = any(_in_data(column) not in ("", _valid(model, column)) for column in inputs)
    rows: list[list[Cell]] = [
        [
            Variable(symbols[column.name]) if column.name in symbols else "",
            column.name if with_headers else "",
            _meaning(model, column),
            _unit(model, column) if with_units else "",
            "(predicted)" if column is model.target_column else _valid(model, column),
            _in_data(column) if with_data else "",
        ]
        for column in columns
    ]
    caption = f"{'Symbols' if symbols else 'Columns'}, and the ranges in which the model is valid."
    caption += " The headers gave no units, so each is that of the data." * (not with_units)
    header = ["Symbol", "Column", "Meaning", "Unit", "Valid for", "In the data"]
    return Table("legend", caption, header, rows).without_empty_columns()


def _sources(model: Model, column: Column) -> Sequence[str]:
    """The columns from which a descriptor is computed; none for any other column."""
    return next((each.sources for each in model.descriptors if each.name == column.name), ())


def _meaning(model: Model, column: Column) -> str:
    if sources := _sources(model, column):
        return f"computed from {listing(sources, most=20)}"
    return column.quantity.label if column.quantity else ""


def _unit(model: Model, column: Column) -> str:
    pure = (
        column.levels or _sources(model, column) or (column.quantity and not column.quantity.unit)
    )
    return column.unit or ("–" if pure else "not stated")


def _valid(model: Model, column: Column) -> str:
    name = column.name
    return span(*model.domain[name]) if name in model.domain else listing(column.levels)


def _in_data(column: Column) -> str:
    return span(column.low, column.high) if isfinite(column.high) else ""


def _categories(equation: Equation) -> Iterator[Table]:
    """A table for each category, with a column for each constant that depends on it."""
    lookups = [leaf for leaf in constants_of(equation.rounded) if isinstance(leaf, Lookup)]
    known = equation.constants.to_dict("index")
    for place, column in enumerate(dict.fromkeys(leaf.column for leaf in lookups), start=1):
        own = {
            leaf.name: dict(zip(leaf.levels, leaf.values, strict=True))
            for leaf in lookups
            if leaf.column == column
        }
        rows = [_level_row(level, own, known) for level in next(iter(own.values()))]
        header = [column, *(title for name in own for title in (name, "Standard error")), "Remark"]
        caption = f"The value{'s' * (len(own) > 1)} of {listing(own)} for each {column}."
        yield Table(f"categories-{place}", caption, header, rows).without_empty_columns()


def _level_row(level: str, printed: dict[str, dict[str, float]], known: dict) -> list[Cell]:
    row: list[Cell] = [level]
    remarks = []
    for name, values in printed.items():
        about = known[f"{name}[{level}]"]
        row += [exactly(values[level]), amount(about["stderr"], 2)]
        if about["remark"]:
            remarks.append(f"{name}: {about['remark']}")
    return [*row, "; ".join(remarks)]


def _constants(equation: Equation) -> Iterator[Block]:
    printed = [leaf for leaf in constants_of(equation.rounded) if isinstance(leaf, Constant)]
    if not printed or equation.stderr is None:
        return
    yield Heading("The constants")
    yield Paragraph("With its constants named, the equation is:")
    yield _equations(
        "form", equation, by_name(relabel(equation.rounded, equation.short_names)), "v"
    )
    rows, constants = [], equation.constants
    for leaf in printed:
        about = constants.loc[leaf.name]
        figures = figures_between(about["lower"], about["upper"])
        limits = [amount(about[end], figures) for end in ("lower", "upper")]
        row = [Variable(leaf.name), exactly(leaf.value), amount(about["stderr"], 2), *limits]
        rows.append([*row, about["remark"]])
    caption = "Constants. Their errors assume that the equation's form is right."
    header = ["Constant", "Value", "Standard error", "Lower 95 %", "Upper 95 %", "Remark"]
    yield Table("constants", caption, header, rows).without_empty_columns()
