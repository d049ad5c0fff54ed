"""What the user asked to fit: a catalogue name, formula text or SymPy, over a table's columns."""

import re
from collections.abc import Collection, Mapping
from dataclasses import dataclass
from difflib import get_close_matches
from itertools import count
from math import e, inf, isfinite
from numbers import Real
from typing import Any

import numpy as np
import pandas as pd

from symcorr.corrosion.laws import LAWS, Law, find_law, law_key
from symcorr.corrosion.laws.law import measure
from symcorr.corrosion.units import split_header
from symcorr.errors import DataError, listing, unknown
from symcorr.expression.parser import MAX_LENGTH, parse
from symcorr.expression.simplify import factors
from symcorr.expression.tree import (
    Call,
    Constant,
    Lookup,
    Node,
    Number,
    Variable,
    columns_of,
    constants_of,
    map_leaves,
    values_of,
    walk,
    with_values,
)
from symcorr.models.laws.binding import Binding, for_target, in_target_unit, in_unit, with_sources
from symcorr.search.calibration.form import Form
from symcorr.table.columns import Column
from symcorr.table.frames import header_text

MAX_CONSTANTS = 50


@dataclass(frozen=True, eq=False)
class Statement:
    """A law made ready for one table.

    Attributes
    ----------
    form
        Over the table's columns in their own units, giving the target in its unit.
    conventional
        The constants to hold first, where the data cannot separate them.
    """

    form: Form
    notes: tuple[str, ...]
    conventional: tuple[str, ...] = ()
    citation: str = ""


@dataclass(frozen=True)
class Request:
    """The arguments of `fit_law` that say what to fit."""

    law: Any
    columns: Mapping[str, str] | None = None
    fixed: Mapping[str, float] | None = None
    bounds: Mapping[str, tuple[float | None, float | None]] | None = None
    start: Mapping[str, float] | None = None
    inputs: Collection[str] | None = None

    def __post_init__(self) -> None:
        for option in ("columns", "fixed", "bounds", "start"):
            if not isinstance(given := getattr(self, option), Mapping | None):
                raise DataError(f"{option}= must be a dictionary by name; got {given!r}.")

    @property
    def _chosen(self) -> dict[str, str]:
        return {symbol: header_text(name) for symbol, name in (self.columns or {}).items()}

    def state(self, table: pd.DataFrame, inputs: Mapping[str, Column], target: Column) -> Statement:
        """Settle the law for a table, given its columns other than the target."""
        if law := self._catalogued(inputs):
            return self._from_catalogue(for_target(law, target), inputs, table, target)
        return self._from_formula(inputs, table, target)

    def _catalogued(self, inputs: Mapping[str, Column]) -> Law | None:
        if not isinstance(self.law, str):
            return None
        bare_name = re.fullmatch(r"[^\W\d][\w ]*", self.law.strip()) and self.law not in inputs
        return find_law(self.law) if bare_name or law_key(self.law) in LAWS else None

    def _from_catalogue(
        self, law: Law, inputs: Mapping[str, Column], table: pd.DataFrame, target: Column
    ) -> Statement:
        if not law.constants:
            raise DataError(
                f"{law.name} is a set of tables, for evaluating and not for refitting. "
                f"Use published_law({law.name!r})."
            )
        named = [self.inputs] if isinstance(self.inputs, str) else self.inputs
        allowed = [header_text(name) for name in (inputs if named is None else named)]
        for name in set(allowed) - set(inputs):
            raise unknown("column", name, inputs)
        binding = Binding(law, {name: inputs[name] for name in allowed}, table, self._chosen)
        formula, scaling = in_target_unit(binding.over_columns(law.tree), law, target)
        notes = [binding.read, binding.assumed, scaling]
        form = self._form(formula, law.bounds)
        return Statement(form, tuple(filter(None, notes)), law.conventional, law.source)

    def _from_formula(
        self, inputs: Mapping[str, Column], table: pd.DataFrame, target: Column
    ) -> Statement:
        formula, floats = _read(self.law)
        if lookup := next((node for node in walk(formula) if isinstance(node, Lookup)), None):
            raise DataError(
                "The formula has a constant for each category. Write a plain constant there, "
                f"and use by={lookup.column!r}."
            )
        symbols = columns_of(formula)
        declared = {*(self.fixed or ()), *(self.bounds or ()), *(self.start or ())}
        found = _columns_for(symbols, inputs, self._chosen, declared)
        names = [symbol for symbol in symbols if symbol not in found]
        unused = [c for c in (*inputs.values(), target) if c not in found.values()]
        _refuse_near_misses([name for name in names if name not in declared], unused, target)
        if not found:
            raise DataError(
                f"The formula names none of the columns {listing(map(repr, inputs), most=20)}. "
                f"Use their headers, or say which is which, as in columns={{'x0': ...}}."
            )
        sources = {s: _source(s, column, formula, table) for s, column in found.items()}
        if not names:
            formula = _freed(formula, floats, {*inputs, target.name})
        usual = _conventions(formula, found.values())
        bare = [s for s, column in found.items() if _divides_in_degrees(s, column, formula)]
        unknowns = {name: Constant(usual.get(name, 1.0), name) for name in names}
        formula = with_sources(formula, {s: node for s, (node, _) in sources.items()} | unknowns)
        constants = [constant.name for constant in constants_of(formula)]
        notes = (
            f"Inputs of the formula: {', '.join(note for _, note in sources.values())}.",
            f"Its constants: {', '.join(constants) or 'none, so it is only checked'}.",
            *(
                f"It divides by {s}, which is not in kelvin; Arrhenius's law has {s} + 273.15."
                for s in bare
            ),
        )
        return Statement(self._form(formula, {}), notes, tuple(n for n in names if n in usual))

    def _form(self, formula: Node, own_bounds: Mapping[str, tuple[float, float]]) -> Form:
        names = [constant.name for constant in constants_of(formula)]
        if len(names) > MAX_CONSTANTS:
            raise DataError(
                f"The formula has {len(names)} constants; the limit is {MAX_CONSTANTS}."
            )
        fixed, bounds, start = self.fixed or {}, self.bounds or {}, self.start or {}
        for name in (*fixed, *bounds, *start):
            if name not in names:
                raise unknown("constant", name, names)
        values, limits = values_of(formula), np.empty((len(names), 2))
        for place, name in enumerate(names):
            limits[place] = _limits(name, bounds.get(name, own_bounds.get(name, (None, None))))
            if name in fixed or name in start:
                value = values[place] = _finite(name, fixed[name] if name in fixed else start[name])
                low, high = limits[place]
                if not low <= value <= high and (name in bounds or name not in fixed):
                    raise DataError(
                        f"{name} = {value:g} is outside its bounds, {low:g} to {high:g}. "
                        "Change the value, or bounds=."
                    )
            if name in fixed:
                limits[place] = values[place]
        low, high = limits.T
        return Form(with_values(formula, np.clip(values, low, high)), low, high)


def _read(law: Any) -> tuple[Node, set[float]]:
    """The formula, and the numbers that are floats in a SymPy expression."""
    if isinstance(law, str):
        if "=" in re.sub("`.*?`", "", law[:MAX_LENGTH]):
            raise DataError(
                "Give only the right-hand side of the law. Choose its left with target=."
            )
        return parse(law), set()
    from sympy import Float

    from symcorr.expression.printing.symbolic import from_sympy

    return from_sympy(law), set(map(float, law.atoms(Float)))


def _conventions(formula: Node, inputs: Collection[Column]) -> dict[str, float]:
    """What ``e`` under a power, and ``R`` beside a temperature, are held at if inseparable."""
    bases = [n.args[0] for n in walk(formula) if isinstance(n, Call) and n.operator == "pow"]
    thermal = any(column.holds("temperature") for column in inputs)
    return ({"e": e} if Variable("e") in bases else {}) | ({"R": 8.314} if thermal else {})


def _freed(formula: Node, floats: set[float], taken: set[str]) -> Node:
    """The formula with each of these numbers as a constant: c1, c2, ..."""
    fresh = (name for n in count(1) if (name := f"c{n}") not in taken)
    constants: dict[float, Node] = {}

    def free(leaf: Node) -> Node:
        if not (isinstance(leaf, Number) and leaf.value in floats - set(_ICE_POINTS)):
            return leaf
        if leaf.value not in constants:
            constants[leaf.value] = Constant(leaf.value, next(fresh))
        return constants[leaf.value]

    return map_leaves(formula, free)


def _columns_for(
    symbols: list[str], inputs: Mapping[str, Column], chosen: Mapping[str, str], declared: set[str]
) -> dict[str, Column]:
    """The column of each symbol that is one: by choice, by header, or by its quantity's symbol."""
    for symbol, name in chosen.items():
        if symbol not in symbols:
            raise unknown("symbol", symbol, symbols)
        if name not in inputs:
            raise unknown("column", name, inputs)
    found = {s: inputs[chosen.get(s, s)] for s in symbols if chosen.get(s, s) in inputs}
    for symbol in [s for s in symbols if s not in found and s not in declared]:
        free = [column for column in inputs.values() if column not in found.values()]
        options = [c for c in free if split_header(c.name)[0] == symbol]
        # A single letter is as likely to be a constant, but for these two.
        if not options and (len(symbol) > 1 or symbol in "tT"):
            options = [c for c in free if c.quantity and c.quantity.symbol == symbol]
        if len(options) > 1:
            raise DataError(
                f"{symbol} could be any of {listing(repr(c.name) for c in options)}. "
                f"Choose with columns={{{symbol!r}: {options[0].name!r}}}."
            )
        found |= dict(zip([symbol], options, strict=False))
    return {symbol: found[symbol] for symbol in symbols if symbol in found}


def _refuse_near_misses(names: list[str], unused: list[Column], target: Column) -> None:
    def folded(text: str) -> str:
        return re.sub(r"0(?=2)", "o", re.sub(r"[\W_]", "", text.casefold()))

    headers = {folded(split_header(column.name)[0]): column.name for column in unused}
    for name in names:
        near = [headers[key] for key in get_close_matches(folded(name), headers, cutoff=0.8)]
        if name in (target.name, split_header(target.name)[0]):
            raise DataError(f"{name!r} is the target. Give only the right-hand side of the law.")
        if near := [header for header in near if header != target.name]:
            raise DataError(
                f"{name!r} in the formula is not a column, but {near[0]!r} is. Correct it; or if "
                f"it is a constant, rename it or give it a start= value."
            )


_ICE_POINTS = (273.15, 273.0)


def _source(symbol: str, column: Column, formula: Node, table: pd.DataFrame) -> tuple[Node, str]:
    """A column as it stands, unless the formula adds 273.15 to it and so wants it in °C."""
    if column.levels:
        raise DataError(
            f"Column {column.name!r} holds labels, so it cannot stand in the formula. "
            f"For constants of its own for each label, use by={column.name!r}."
        )
    to_kelvin = [{Variable(symbol), Number(point)} for point in _ICE_POINTS]
    sums = (node for node in walk(formula) if isinstance(node, Call) and node.operator == "add")
    if column.holds("temperature") and any(set(node.args) in to_kelvin for node in sums):
        return in_unit(symbol, column, measure("temperature", "°C"), table)
    return Variable(column.name), symbol if symbol == column.name else f"{symbol} = {column.name!r}"


def _divides_in_degrees(symbol: str, column: Column, formula: Node) -> bool:
    """Whether a temperature in °C or °F is a divisor, alone or times something."""
    degrees = column.unit in ("°C", "°F") or (column.unit is None and column.high < _ICE_POINTS[0])
    calls = (node for node in walk(formula) if isinstance(node, Call))
    divisors = (factor for n in calls if n.operator == "div" for factor in factors(n.args[1]))
    return column.holds("temperature") and degrees and Variable(symbol) in divisors


def _finite(name: str, value: object) -> float:
    if not (isinstance(value, Real) and isfinite(value)):
        raise DataError(f"The value given for {name} must be a finite number; got {value!r}.")
    return float(value)


def _limits(name: str, pair: Any) -> tuple[float, float]:
    if np.shape(pair) == (2,) and all(isinstance(end, Real | None) for end in pair):
        low, high = (
            default if end is None else float(end)
            for end, default in zip(pair, (-inf, inf), strict=True)
        )
        if low <= high and low < inf and high > -inf:
            return low, high
    raise DataError(
        f"The bounds of {name} must be (low, high), or None for no limit; got {pair!r}."
    )
