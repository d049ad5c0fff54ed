"""Unit conversions written into a formula, as a person would write them."""

from collections.abc import Mapping

import pandas as pd
from numpy.typing import ArrayLike

from symcorr.corrosion.laws import Law, Measure
from symcorr.corrosion.units import assume_unit, conversion
from symcorr.errors import DataError
from symcorr.expression.tree import Call, Node, Number, Variable, evaluate
from symcorr.table.columns import Column
from symcorr.table.frames import as_numbers

_ZERO, _ONE = Number(0.0), Number(1.0)


def reading_of(symbol: str, column: Column) -> str:
    """A few words on which column a symbol is."""
    return symbol if column.name == symbol else f"{symbol} = {column.name!r}"


def in_unit(symbol: str, column: Column, wanted: Measure, cells: ArrayLike) -> tuple[Node, str]:
    """A column converted to the unit wanted, and a few words on how it was read.

    With no unit in its header it is taken to be in that one, if its ``cells`` make that plausible.
    """
    if column.levels:
        raise DataError(f"{symbol} must be a number, but column {column.name!r} holds labels.")
    reading = reading_of(symbol, column)
    if column.unit is None:
        assume_unit(column.name, wanted.quantity, as_numbers(pd.Series(cells)), wanted.unit)
        return Variable(column.name), reading + f" (assumed in {wanted.unit})" * bool(wanted.unit)
    try:
        factors = conversion(wanted.quantity, column.unit, wanted.unit)
    except DataError as error:
        raise DataError(f"Column {column.name!r}: {error}") from None
    converted = f" (converted to {wanted.unit})" * (column.unit != wanted.unit)
    return _linear(Variable(column.name), *factors), reading + converted


def in_target_unit(formula: Node, law: Law, target: Column) -> tuple[Node, str]:
    """The formula scaled so that its constants keep their published units, and a note on that."""
    unit = law.gives.unit
    if not law.published or target.unit == unit:
        return formula, ""
    if target.unit is None:
        return formula, f"The constants compare with the published if {target.name!r} is in {unit}."
    try:
        factors = conversion(law.gives.quantity, unit, target.unit)
    except DataError:
        return formula, f"The constants suit {target.unit}; the published ones suit {unit}."
    return _linear(formula, *factors), f"The law's {unit} are converted to {target.unit}."


def with_sources(formula: Node, sources: Mapping[str, Node]) -> Node:
    """The formula with its symbols replaced. Kelvin to °C and back leaves no trace."""
    match formula:
        case Call("add", (Variable(symbol), Number(b)) | (Number(b), Variable(symbol))):
            match sources[symbol]:
                case Call("add", (scaled, Number(a))):
                    return folded(scaled + float(f"{a + b:.12g}"))
    if isinstance(formula, Call):
        return Call(formula.operator, tuple(with_sources(arg, sources) for arg in formula.args))
    return sources[formula.column] if isinstance(formula, Variable) else formula


def folded(formula: Node) -> Node:
    """The formula less the parts that a stand-in made trivial. Constants keep their names."""
    if not isinstance(formula, Call):
        return formula
    formula = Call(formula.operator, tuple(map(folded, formula.args)))
    operator, first, last = formula.operator, formula.args[0], formula.args[-1]
    if isinstance(first, Number) and isinstance(last, Number):
        return Number(float(evaluate(formula, {})))
    if (operator == "mul" and _ZERO in (first, last)) or (operator == "sub" and first == last):
        return _ZERO
    if (operator, last) in (("add", _ZERO), ("sub", _ZERO), ("mul", _ONE)):
        return first
    if (operator, first) == ("pow", _ONE):
        return _ONE
    return last if (operator, first) in (("add", _ZERO), ("mul", _ONE)) else formula


def _linear(formula: Node, scale: float, offset: float) -> Node:
    """``scale * formula + offset``, as a person would write it: ``t/8760``, not ``0.000114 t``."""
    scale, inverse, offset = (float(f"{x:.15g}") for x in (scale, 1 / scale, offset))
    divides = inverse > 1 and len(repr(inverse)) < len(repr(scale))
    scaled = formula / inverse if divides else scale * formula
    return folded(scaled + offset)
