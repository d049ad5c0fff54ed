"""Finding a catalogue law's inputs among a table's columns, and writing in the unit conversions."""

from collections.abc import Mapping
from dataclasses import replace
from typing import Any

import pandas as pd

from symcorr.corrosion.laws import Law, Measure
from symcorr.corrosion.units import assume_unit, conversion, split_header
from symcorr.errors import DataError, listing, unknown
from symcorr.expression.tree import Call, Node, Number, Variable, columns_of, evaluate
from symcorr.table.columns import Column
from symcorr.table.frames import as_numbers

RATES = ("corrosion_rate", "mass_loss_rate", "corrosion_current")
_ZERO, _ONE = Number(0.0), Number(1.0)


class Binding:
    """A law's symbols as formulas over a table's columns.

    Parameters
    ----------
    columns
        The columns that may be used.
    values
        Their cells, by name, to check the units that have to be assumed.
    chosen
        The column for a symbol, where the user has named one.

    Attributes
    ----------
    used
        The columns that have been read so far.
    valid_ranges
        The law's ranges for them, in their own units.
    stand_ins
        What was assumed for the symbols that no column gives, even indirectly.
    """

    def __init__(
        self, law: Law, columns: Mapping[str, Column], values: Any, chosen: Mapping[str, str]
    ) -> None:
        for symbol, name in chosen.items():
            if symbol not in law.inputs:
                raise unknown(f"symbol of {law.name}", symbol, law.inputs)
            if name not in columns:
                raise unknown("column", name, columns)
        self.law, self.columns, self.values, self.chosen = law, columns, values, chosen
        self._sources: dict[str, Node] = {}
        self._readings: list[str] = []
        self.used: dict[str, Column] = {}
        self.valid_ranges: dict[str, tuple[float, float]] = {}
        self.stand_ins: list[str] = []

    @property
    def read(self) -> str:
        """A sentence on which column each symbol is, and in what unit."""
        return f"Inputs of {self.law.name}: {', '.join(self._readings)}."

    @property
    def assumed(self) -> str:
        """A sentence on the stand-ins, if there are any."""
        return f"For want of a column, {', '.join(self.stand_ins)}." if self.stand_ins else ""

    def over_columns(self, formula: Node) -> Node:
        """A formula in the law's symbols, as one that takes the columns in their own units."""
        if missing := [symbol for symbol in columns_of(formula) if not self._available(symbol)]:
            raise DataError(
                f"{self.law.name} needs {listing(map(self._describe, missing))}, and no column "
                f"was recognised as that among {listing(map(repr, self.columns), most=20)}. Add "
                f"it, or name it with columns={{{missing[0]!r}: ...}}."
            )
        return _folded(with_sources(formula, {s: self._source(s) for s in columns_of(formula)}))

    def _available(self, symbol: str) -> bool:
        if self._column(symbol):
            return True
        otherwise = self.law.inputs[symbol].otherwise
        return bool(otherwise) and all(map(self._available, columns_of(self.law.read(otherwise))))

    def _describe(self, symbol: str) -> str:
        otherwise = self.law.inputs[symbol].otherwise
        others = columns_of(self.law.read(otherwise)) if otherwise else []
        lacking = [other for other in others if not self._available(other)]
        instead = f", or else {' and '.join(lacking)}" if lacking else ""
        return f"{symbol} ({self.law.inputs[symbol].quantity.label}{instead})"

    def _source(self, symbol: str) -> Node:
        if symbol not in self._sources:
            wanted = self.law.inputs[symbol]
            if column := self._column(symbol):
                self._sources[symbol], note = in_unit(symbol, column, wanted, self.values)
                self._readings.append(note)
                self.used[column.name] = column
                if wanted.valid:
                    scale, offset = conversion(
                        wanted.quantity, wanted.unit, column.unit or wanted.unit
                    )
                    low, high = (scale * end + offset for end in wanted.valid)
                    self.valid_ranges[column.name] = low, high
            else:
                otherwise = self.law.read(wanted.otherwise)
                self._sources[symbol] = self.over_columns(otherwise)
                if set(columns_of(otherwise)) <= set(columns_of(self.law.tree)):
                    self.stand_ins.append(f"{symbol} = {wanted.otherwise}")
                else:
                    self._readings.append(f"{symbol} = {wanted.otherwise}")
        return self._sources[symbol]

    def _column(self, symbol: str) -> Column | None:
        if symbol in self.chosen:
            return self.columns[self.chosen[symbol]]
        quantity = self.law.inputs[symbol].quantity
        free = [c for c in self.columns.values() if c.name not in self.chosen.values()]
        named = [c for c in free if split_header(c.name)[0] == symbol and not c.levels]
        alike = [c for c in free if c.holds(quantity.name) and not c.levels]
        found = [c for c in alike if c in named] or alike or [c for c in named if not c.quantity]
        if len(found) > 1:
            raise DataError(
                f"{listing(repr(c.name) for c in found)} could each be the {quantity.label} of "
                f"{self.law.name}. Choose with columns={{{symbol!r}: {found[0].name!r}}}."
            )
        return found[0] if found else None


def in_unit(symbol: str, column: Column, wanted: Measure, values: Any) -> tuple[Node, str]:
    """A column converted to the unit wanted, and a few words on how it was read."""
    if column.levels:
        raise DataError(f"{symbol} must be a number, but column {column.name!r} holds labels.")
    reading = symbol if column.name == symbol else f"{symbol} = {column.name!r}"
    if column.unit is None:
        numbers = as_numbers(pd.Series(values[column.name]))
        assume_unit(column.name, wanted.quantity, numbers, wanted.unit)
        return Variable(column.name), reading + f" (assumed in {wanted.unit})" * bool(wanted.unit)
    try:
        factors = conversion(wanted.quantity, column.unit, wanted.unit)
    except DataError as error:
        raise DataError(f"Column {column.name!r}: {error}") from None
    converted = f" (converted to {wanted.unit})" * (column.unit != wanted.unit)
    return _linear(Variable(column.name), *factors), reading + converted


def with_sources(formula: Node, sources: Mapping[str, Node]) -> Node:
    """The formula with its symbols replaced. Kelvin to °C and back leaves no trace."""
    match formula:
        case Call("add", (Variable(symbol), Number(b)) | (Number(b), Variable(symbol))):
            match sources[symbol]:
                case Call("add", (scaled, Number(a))):
                    return _folded(scaled + float(f"{a + b:.12g}"))
    if isinstance(formula, Call):
        return Call(formula.operator, tuple(with_sources(arg, sources) for arg in formula.args))
    return sources[formula.column] if isinstance(formula, Variable) else formula


def for_target(law: Law, target: Column) -> Law:
    """The law to fit to a target: with no time, a rate is taken for the first year's damage."""
    if law.gives.quantity.cumulative and target.holds(*RATES) and len(law.inputs) > 1:
        return replace(law, inputs={**law.inputs, "t": replace(law.inputs["t"], otherwise="1")})
    return law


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


def _linear(formula: Node, scale: float, offset: float) -> Node:
    """``scale * formula + offset``, as a person would write it: ``t/8760``, not ``0.000114 t``."""
    scale, inverse, offset = (float(f"{x:.15g}") for x in (scale, 1 / scale, offset))
    divides = inverse > 1 and len(repr(inverse)) < len(repr(scale))
    scaled = formula / inverse if divides else scale * formula
    return _folded(scaled + offset)


def _folded(formula: Node) -> Node:
    """The formula less the parts that a stand-in made trivial. Constants keep their names."""
    if not isinstance(formula, Call):
        return formula
    formula = Call(formula.operator, tuple(map(_folded, formula.args)))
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
