"""An equation as live sheets of a workbook: type the inputs, read the prediction."""

from itertools import count
from math import inf, isfinite

from xlsxwriter.utility import xl_range_abs

from symcorr.assessment.swings import Case, typical_case
from symcorr.expression.printing.code import excel_lookup, to_excel
from symcorr.expression.printing.splitting import evaluate_parts, split
from symcorr.expression.printing.symbols import short_symbols
from symcorr.expression.tree import (
    Constant,
    Lookup,
    Node,
    Variable,
    columns_of,
    constants_of,
    evaluate,
    map_leaves,
)
from symcorr.models.equation import Equation
from symcorr.reporting.excel.sheets import Book, Sheet

# Parts this short stay far below Excel's limits of 8,192 characters and 64 nested functions.
_PART_WIDTH = 200
_OK, _OUTSIDE = "OK", "Outside the valid range"
_VALUE, _CHECK = 2, 6


def add_calculator(book: Book, equation: Equation, title: str) -> None:
    """Add the sheets "Calculator" and "Constants"."""
    front = book.sheet("Calculator", [30, 10, 16, 12, 11, 11, 24])
    back = book.sheet("Constants", [20, 22, 22, 46])
    front.prose(title, "title")
    front.prose(equation.verdict, "verdict")
    for line in equation.description():
        front.prose(line)
    front.prose("Type in the yellow cells. The calculation uses every figure of the constants.")
    front.row += 1
    _Calculator(equation, front, back).write()


class _Calculator:
    """Writes cells, keeping the value of each defined name to store beside its formula."""

    def __init__(self, equation: Equation, front: Sheet, back: Sheet) -> None:
        self.equation, self.front, self.back = equation, front, back
        self.fitted = constants_of(equation.formula)
        self.inputs = _names("in", {n: equation.short_names[n] for n in equation.used})
        self.constants = _names("const", short_symbols(leaf.name for leaf in self.fitted))
        self.case: Case = typical_case(equation, equation.used)
        self.known: dict = {self.inputs[name]: [value] for name, value in self.case.items()}

    def write(self) -> None:
        self.back.header(["Name", "Level", "Value", "Meaning"])
        levels = self._constants()
        self.front.header(["Input", "Symbol", "Value", "Unit", "Valid from", "Valid to", "Check"])
        first = self.front.row
        for name in self.inputs:
            self._input(name, levels.get(name))
        # With no inputs, this is the empty row below the header.
        checks = xl_range_abs(first, _CHECK, max(first, self.front.row - 1), _CHECK)
        self.front.flag(checks, _OK)
        self.front.row += 1
        self._results(self._parts(), checks)

    def _constants(self) -> dict[str, str]:
        """Write the constants, and return the range that lists each category's levels."""
        back, ranges = self.back, {}
        for leaf in sorted(self.fitted, key=lambda leaf: isinstance(leaf, Lookup)):
            name = self.constants[leaf.name]
            if isinstance(leaf, Constant):
                self.known[name] = [leaf.value]
                back.define(name, _VALUE)
                back.line([name, "", leaf.value, f"{leaf.name} in the equation"])
                continue
            top, bottom = back.row + 1, back.row + len(leaf.levels)
            levels, values = (f"Constants!{xl_range_abs(top, n, bottom, n)}" for n in (1, _VALUE))
            ranges[leaf.column] = levels
            self.known[name] = evaluate(leaf, {leaf.column: [self.case[leaf.column]]})
            lookup = "=" + excel_lookup(self.inputs[leaf.column], levels, values)
            self._computed(
                back, name, lookup, [name, "", None, f"{leaf.name} for the {leaf.column} entered"]
            )
            for level, value in zip(leaf.levels, leaf.values, strict=True):
                back.line(["", level, value])
        return ranges

    def _input(self, column: str, levels: str | None) -> None:
        front, name, value = self.front, self.inputs[column], self.case[column]
        low, high = self.equation.domain.get(column, (-inf, inf))
        test = self._level_test(name, levels) if levels else self._range_test(name, low, high)
        front.define(name, _VALUE)
        front.put(_VALUE, value, "text input" if levels else "input")
        front.formula(_CHECK, f'=IF(ISBLANK({name}),"Enter a value",{test})', _OK)
        limits = [end if isfinite(end) else "" for end in (low, high)]
        unit = self.equation.offered[column].unit or ""
        front.line([column, self.equation.short_names[column], None, unit, *limits])

    def _level_test(self, name: str, levels: str) -> str:
        """Offer the levels in a list, and return the formula that checks what was entered."""
        cell = (self.front.row, _VALUE)
        self.front.sheet.data_validation(*cell, *cell, {"validate": "list", "source": f"={levels}"})
        return f'IF(SUMPRODUCT(EXACT({name},{levels})*1)=1,"{_OK}","Not a known level")'

    def _range_test(self, name: str, low: float, high: float) -> str:
        """The formula that checks a number against the limits in columns E and F of its row."""
        row = self.front.row + 1
        ends = [f"{name}<E{row}"] * isfinite(low) + [f"{name}>F{row}"] * isfinite(high)
        inside = f'IF(OR({",".join(ends) or "FALSE"}),"{_OUTSIDE}","{_OK}")'
        return f'IF(ISNUMBER({name}),{inside},"Not a number")'

    def _parts(self) -> Node:
        """Write the parts of a long formula, and return what is left, all in defined names."""

        def named(leaf: Node) -> Node:
            if isinstance(leaf, Constant | Lookup):
                return Variable(self.constants[leaf.name])
            return Variable(self.inputs[leaf.column]) if isinstance(leaf, Variable) else leaf

        main, parts = split(map_leaves(self.equation.formula, named), _PART_WIDTH, [], "part_u")
        self.known = evaluate_parts(parts, self.known)
        for name, part in parts.items():
            cells = [name, "", None, "a part of the formula"]
            self._computed(self.back, name, _in_names(part), cells)
        return main

    def _results(self, main: Node, checks: str) -> None:
        front, equation = self.front, self.equation
        outside = f'COUNTIF({checks},"{_OUTSIDE}")'
        ready = f'COUNTIF({checks},"{_OK}")+{outside}={len(self.inputs)}'
        front.header(["Result", "Symbol", "Value", "Unit", "", "", "Check"])
        doubt = f'IF({outside}>0,"Extrapolated","{_OK}")'
        front.formula(_CHECK, f'=IF(ISNUMBER(prediction),{doubt},"No result")', _OK)
        front.flag(xl_range_abs(front.row, _CHECK, front.row, _CHECK), _OK)
        value = float(evaluate(main, self.known).item())
        formula = f'=IF({ready},{_in_names(main).removeprefix("=")},"Check the inputs")'
        symbol = equation.short_names[equation.target]
        self._result("prediction", formula, value, [equation.target, symbol])
        if equation.has_intervals:
            margins = equation.margins()
            ends = zip(("lower", "upper"), margins, equation.shifted(value, margins), strict=True)
            for side, margin, limit in ends:
                label = f"{side.title()} limit, 90 % interval"
                self._result(f"{side}_limit", self._limit(side, margin), limit, [label, ""])

    def _result(self, name: str, formula: str, value: float, labels: list[str]) -> None:
        self.known[name] = [value]
        cells = [*labels, None, self.equation.target_column.unit or ""]
        self._computed(self.front, name, formula, cells, "result")

    def _limit(self, side: str, margin: float) -> str:
        logged, name = self.equation.loss == "log", f"{side}_margin"
        self.back.define(name, _VALUE)
        self.back.line([name, "", margin, f"added to the prediction{'’s natural log' * logged}"])
        centre = "MAX(prediction,0)" if logged or self.equation.never_negative else "prediction"
        limit = f"{centre}*EXP({name})" if logged else f"{centre}+{name}"
        limit = f"MAX({limit},0)" if self.equation.never_negative and not logged else limit
        return f'=IF(ISNUMBER(prediction),{limit},"")'

    def _computed(
        self, sheet: Sheet, name: str, formula: str, cells: list, style: str = "cell"
    ) -> None:
        sheet.define(name, _VALUE)
        sheet.formula(_VALUE, formula, float(self.known[name][0]), style)
        sheet.line(cells)


def _in_names(formula: Node) -> str:
    """The Excel formula for a tree whose columns are defined names."""
    return to_excel(formula, {name: name for name in columns_of(formula)})


def _names(prefix: str, symbols: dict[str, str]) -> dict[str, str]:
    """Defined names. The prefix keeps ``c1`` from being a cell; Excel takes ``T`` for ``t``."""
    names: dict[str, str] = {}
    for key, symbol in symbols.items():
        taken = {name.casefold() for name in names.values()}
        options = (f"{prefix}_{symbol}{f'_{n}' * (n > 1)}" for n in count(1))
        names[key] = next(name for name in options if name.casefold() not in taken)
    return names
