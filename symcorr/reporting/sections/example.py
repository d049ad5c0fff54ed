"""The worked example: one typical case, for a reader to check with a pocket calculator."""

from collections.abc import Iterator

import numpy as np

from symcorr.assessment.swings import Case, compute_cases, typical_case
from symcorr.expression.printing.arranging import factors, terms
from symcorr.expression.printing.splitting import evaluate_parts
from symcorr.expression.printing.symbols import relabel
from symcorr.expression.printing.typesetting import numeral
from symcorr.expression.tree import Call, Node, Scalar, Variable, evaluate
from symcorr.models.equation import Equation
from symcorr.models.model import Model, Regression
from symcorr.models.summary import figures_between, number
from symcorr.reporting.document import Block, Cell, Heading, Paragraph, Table, amount
from symcorr.reporting.sections.formula import split_to_fit


def worked_example(model: Model) -> Iterator[Block]:
    """One typical case, from its inputs to its prediction."""
    if not model.used:
        return
    yield Heading("A worked example")
    if isinstance(model, Equation):
        case = typical_case(model, model.used)
        yield Paragraph(f"Take {_settings(model, case)}:")
        yield _steps(model, case)
        value = float(evaluate(model.rounded, {name: [v] for name, v in case.items()}).item())
    else:
        case = typical_case(model, model.inputs)
        yield Paragraph(f"Take {_settings(model, case)}.")
        value = float(compute_cases(model, [case])[0])
    yield Paragraph(_outcome(model, value))


def _settings(model: Model, case: Case) -> str:
    def setting(name: str, value: float | str) -> str:
        text = value if isinstance(value, str) else numeral(value)
        if not isinstance(model, Equation):
            return f"{name} = {text}"
        # A symbol, unlike a header, does not show its unit.
        return f"{model.short_names[name]} = {text} {model.offered[name].unit or ''}".rstrip()

    # Headers and levels often hold commas.
    return "; ".join(setting(name, value) for name, value in case.items())


def _steps(equation: Equation, case: Case) -> Table:
    """The named parts, then the factors or terms with their running total, then the result."""
    symbols = equation.short_names
    main, parts = split_to_fit(equation, relabel(equation.rounded, symbols))
    known = evaluate_parts(parts, {symbols[name]: [value] for name, value in case.items()})

    def value_of(node: Node) -> float:
        return float(evaluate(node, known).item())

    pieces, total = _pieces(main)
    # Terms may cancel, so a sum needs a figure more than a product.
    figures = 4 if total == "product" else 5
    inner = [part for part in map(Variable, reversed(parts)) if part not in pieces]
    rows: list[list[Cell]] = [[part, amount(value_of(part), figures), ""] for part in inner]
    values = [value_of(piece) for piece in pieces]
    running = np.cumprod(values) if total == "product" else np.cumsum(values)
    for piece, value, so_far in zip(pieces, values, running, strict=True):
        rows.append([piece, amount(value, figures), amount(so_far, figures) if total else ""])
    rows.append([Variable(symbols[equation.target]), amount(value_of(main), 4), ""])
    caption = "The equation, step by step."
    if total and inner:
        caption += f" A step with no running {total} is part of one below it."
    header = ["Step", "Value", f"Running {total}"]
    return Table("example", caption, header, rows).without_empty_columns()


def _pieces(formula: Node) -> tuple[list[Node], str]:
    """Terms and ``"sum"``, factors and ``"product"``, or else the arguments worth working out."""
    found = terms(formula)
    if len(found) > 1:
        return [-term if minus else term for minus, term in found], "sum"
    ((minus, term),) = found
    first, *others = factors(term)
    if others:
        return [-first if minus else first, *others], "product"
    arguments = first.args if isinstance(first, Call) else ()
    return [arg for arg in arguments if not isinstance(arg, Scalar)], ""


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
    ends = model.shifted(value, model.margins())
    limits = " to ".join(number(end, figures_between(*ends)) for end in ends)
    return f"{said}, and 9 measurements in 10 would lie from {limits}{unit}."
