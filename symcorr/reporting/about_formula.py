"""The sections on what a model is: its equation, symbols, constants and a worked example."""

from collections.abc import Iterator

import numpy as np

from symcorr.assessment.swings import Case, compute_cases, typical_case
from symcorr.errors import listing
from symcorr.expression.printing.arranging import factors, is_numeral, terms
from symcorr.expression.printing.splitting import evaluate_parts, split
from symcorr.expression.printing.symbols import by_name, relabel
from symcorr.expression.printing.typesetting import numeral
from symcorr.expression.tree import (
    Call,
    Constant,
    Lookup,
    Node,
    Variable,
    constants_of,
    evaluate,
    walk,
)
from symcorr.models.equation import Equation
from symcorr.models.loss import from_scale, to_scale
from symcorr.models.model import Model, Regression
from symcorr.models.summary import number, span
from symcorr.reporting.document import (
    EQUATION_WIDTH,
    Amount,
    Block,
    Cell,
    Equations,
    Heading,
    Paragraph,
    Table,
    amount,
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


def worked_example(model: Model) -> Iterator[Block]:
    """One typical case, from its inputs to its prediction."""
    if not model.used:
        return
    yield Heading("A worked example")
    if isinstance(model, Equation):
        case = typical_case(model, model.used)
        yield Paragraph(f"Take {_settings(case, model.short_names)}:")
        yield _steps(model, case)
        value = float(evaluate(model.rounded, {name: [v] for name, v in case.items()}).item())
    else:
        case = typical_case(model, model.inputs)
        yield Paragraph(f"Take {_settings(case, {})}.")
        value = float(compute_cases(model, [case])[0])
    yield Paragraph(_outcome(model, value))


def interval(model: Regression, value: float) -> np.ndarray:
    """The 90 % interval about one prediction."""
    floor = 0 if model.never_negative or model.loss == "log" else -np.inf
    shifted = to_scale(max(value, floor), model.loss) + np.array(model.margins())
    return np.maximum(from_scale(shifted, model.loss), floor)


def _split(equation: Equation, formula: Node, stem: str = "u") -> tuple[Node, dict[str, Node]]:
    symbols = equation.short_names
    taken = [*symbols.values(), *(leaf.name for leaf in constants_of(equation.formula))]
    return split(formula, EQUATION_WIDTH - len(symbols[equation.target]), taken, stem)


def _equations(name: str, equation: Equation, formula: Node, stem: str = "u") -> Equations:
    main, parts = _split(equation, formula, stem)
    sides = {equation.short_names[equation.target]: main} | parts
    return Equations(name, [(Variable(left), right) for left, right in sides.items()])


def _legend(model: Model) -> Table:
    is_equation = isinstance(model, Equation)
    symbols = model.short_names if isinstance(model, Equation) else {}
    made_from = {each.name: each.sources for each in model.descriptors}
    names = dict.fromkeys([*model.used, *model.inputs])
    columns = [model.target_column, *(model.offered[name] for name in names)]
    with_units = any(column.unit for column in columns)
    own_names = is_equation and all(symbols.get(c.name) == c.name for c in columns)

    def row(column: Column) -> list[Cell]:
        name, quantity = column.name, column.quantity
        meaning = quantity.label if quantity else ""
        if name in made_from:
            meaning = f"computed from {listing(made_from[name], most=20)}"
        pure = column.levels or name in made_from or (quantity and not quantity.unit)
        unit = column.unit or ("–" if pure else "not stated")
        valid = span(*model.domain[name]) if name in model.domain else listing(column.levels)
        return [
            Variable(symbols[name]) if name in symbols else "",
            "" if own_names else name,
            meaning,
            unit * with_units,
            "(predicted)" if column is model.target_column else valid,
        ]

    caption = (
        f"{'Symbols' if is_equation else 'Columns'}, and the ranges in which the model is valid."
    )
    caption += " The headers gave no units, so each is that of the data." * (not with_units)
    header = ["Symbol", "Column", "Meaning", "Unit", "Valid for"]
    return Table("legend", caption, header, list(map(row, columns))).without_empty_columns()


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
        rows = []
        for level in next(iter(own.values())):
            row: list[Cell] = [level]
            about = {name: known[f"{name}[{level}]"] for name in own}
            for name, values in own.items():
                row += [_as_printed(values[level]), amount(about[name]["stderr"], 2)]
            remarks = [
                f"{name}: {each['remark']}" for name, each in about.items() if each["remark"]
            ]
            rows.append([*row, "; ".join(remarks)])
        header = [column, *(title for name in own for title in (name, "Standard error")), "Remark"]
        caption = (
            f"The {'value' if len(own) == 1 else 'values'} of {listing(own)} for each {column}."
        )
        yield Table(f"categories-{place}", caption, header, rows).without_empty_columns()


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
        figures = _figures(about["lower"], about["upper"])
        limits = [amount(about[end], figures) for end in ("lower", "upper")]
        row = [Variable(leaf.name), _as_printed(leaf.value), amount(about["stderr"], 2), *limits]
        rows.append([*row, about["remark"]])
    caption = "Constants. Their errors assume that the equation's form is right."
    header = ["Constant", "Value", "Standard error", "Lower 95 %", "Upper 95 %", "Remark"]
    yield Table("constants", caption, header, rows).without_empty_columns()


def _steps(equation: Equation, case: Case) -> Table:
    symbols = equation.short_names
    main, parts = _split(equation, relabel(equation.rounded, symbols))
    known = evaluate_parts(parts, {symbols[name]: [value] for name, value in case.items()})

    def value_of(node: Node) -> float:
        return float(evaluate(node, known).item())

    named = [Variable(name) for name in reversed(parts)]
    found = terms(main)
    if len(found) > 1:
        pieces, how = [-term if minus else term for minus, term in found], "sum of its terms"
    elif len(pieces := factors(found[0][1])) > 1:
        how = "product of its factors"
    else:
        pieces, how = list(pieces[0].args) if isinstance(pieces[0], Call) else [], ""
    steps = [p for p in pieces if not is_numeral(p) or how]
    steps = [*(name for name in named if name not in steps), *steps]
    figures = 4 if how.startswith("product") else 5
    rows = [[step, amount(value_of(step), figures)] for step in steps]
    rows.append([Variable(symbols[equation.target]), amount(value_of(main), 4)])
    caption = f"The equation, step by step{f': the last row is the {how}' if how else ''}."
    return Table("example", caption, ["Step", "Value"], rows)


def _outcome(model: Model, value: float) -> str:
    if not np.isfinite(value):
        return "The model has no finite value for this case."
    if not isinstance(model, Regression):
        return f"The probability of pitting is then {value:.2f}."
    unit = f" {model.target_column.unit}" if model.target_column.unit else ""
    typical = "typical (median) " * (model.loss == "log" and model.record is not None)
    said = f"The {typical}prediction is then {number(value)}{unit}"
    if not model.has_intervals:
        return f"{said}."
    ends = interval(model, value)
    limits = " to ".join(number(end, _figures(*ends)) for end in ends)
    return f"{said}, and 9 measurements in 10 would lie from {limits}{unit}."


def _settings(case: Case, symbols: dict[str, str]) -> str:
    return ", ".join(
        f"{symbols.get(name, name)} = {value if isinstance(value, str) else numeral(value)}"
        for name, value in case.items()
    )


def _figures(low: float, high: float) -> int:
    """Enough figures to tell two limits apart."""
    return next((n for n in range(3, 12) if high - low >= 10 ** (2 - n) * abs(high)), 3)


def _as_printed(value: float) -> Amount:
    return Amount(value, numeral(value))
