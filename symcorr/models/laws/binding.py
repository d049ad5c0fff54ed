"""Finding a catalogue law's inputs among a table's columns."""

from collections.abc import Mapping
from dataclasses import replace
from typing import Any

from symcorr.corrosion.laws import Law
from symcorr.corrosion.units import conversion, split_header
from symcorr.errors import DataError, listing, unknown
from symcorr.expression.tree import Node, columns_of
from symcorr.models.laws.conversions import folded, in_unit, with_sources
from symcorr.table.columns import Column, find_header
from symcorr.table.frames import header_text

RATES = ("corrosion_rate", "mass_loss_rate", "corrosion_current")


class Binding:
    """A law's symbols as formulas over a table's columns.

    Parameters
    ----------
    columns
        The columns that may be used.
    cells
        Their cells, by name, to check the units that have to be assumed.
    chosen
        The column for a symbol, where the user has named one.

    Attributes
    ----------
    formula
        The law, taking the columns in their own units.
    sources
        The formula over the columns that gives each symbol, in the law's unit.
    used
        The column of each symbol that is read from one.
    """

    def __init__(
        self, law: Law, columns: Mapping[str, Column], cells: Any, chosen: Mapping[str, str]
    ) -> None:
        require_symbols(law, chosen)
        chosen = {symbol: find_header(name, columns) for symbol, name in chosen.items()}
        self._law, self._columns, self._cells, self._chosen = law, columns, cells, chosen
        self._readings: list[str] = []
        self._stand_ins: list[str] = []
        self.sources: dict[str, Node] = {}
        self.used: dict[str, Column] = {}
        self._require_inputs()
        self.formula = self._over_columns(law.tree)

    @property
    def read(self) -> str:
        """A sentence on which column each symbol is, and in what unit."""
        return f"Inputs of {self._law.name}: {', '.join(self._readings)}."

    @property
    def assumed(self) -> str:
        """A sentence on the symbols that no column gives, even indirectly, if there are any."""
        return f"For want of a column, {', '.join(self._stand_ins)}." if self._stand_ins else ""

    @property
    def ranges(self) -> dict[str, tuple[float, float]]:
        """The law's valid ranges for the columns that it reads, in their own units."""
        ranges = {}
        for symbol, column in self.used.items():
            wanted = self._law.inputs[symbol]
            if wanted.valid:
                scale, offset = conversion(wanted.quantity, wanted.unit, column.unit or wanted.unit)
                low, high = (scale * end + offset for end in wanted.valid)
                ranges[column.name] = low, high
        return ranges

    def _require_inputs(self) -> None:
        if missing := self._lacking(self._law.tree):
            raise DataError(
                f"{self._law.name} needs {listing(map(self._describe, missing))}, and no column "
                f"was recognised as that among {listing(map(repr, self._columns), most=20)}. Add "
                f"or rename a column, or name it with columns={{{missing[0]!r}: ...}} (--column)."
            )

    def _lacking(self, formula: Node) -> list[str]:
        return [symbol for symbol in columns_of(formula) if not self._available(symbol)]

    def _available(self, symbol: str) -> bool:
        if self._column(symbol):
            return True
        stand_in = self._law.stand_in(symbol)
        return stand_in is not None and not self._lacking(stand_in)

    def _describe(self, symbol: str) -> str:
        stand_in = self._law.stand_in(symbol)
        instead = f", or else {' and '.join(self._lacking(stand_in))}" if stand_in else ""
        return f"{symbol} ({self._law.inputs[symbol].quantity.label}{instead})"

    def _over_columns(self, formula: Node) -> Node:
        for symbol in columns_of(formula):
            if symbol not in self.sources:
                self.sources[symbol] = self._source(symbol)
        return folded(with_sources(formula, self.sources))

    def _source(self, symbol: str) -> Node:
        wanted = self._law.inputs[symbol]
        if column := self._column(symbol):
            source, reading = in_unit(symbol, column, wanted, self._cells[column.name])
            self.used[symbol] = column
            self._readings.append(reading)
            return source
        stand_in = self._law.read(wanted.otherwise)
        source = self._over_columns(stand_in)
        # Worked out from further columns, a symbol is as good as measured.
        assumed = set(columns_of(stand_in)) <= set(columns_of(self._law.tree))
        if assumed:
            self._stand_ins.append(f"the {wanted.quantity.label} is taken as {wanted.otherwise}")
        else:
            self._readings.append(f"{symbol} = {wanted.otherwise}")
        return source

    def _column(self, symbol: str) -> Column | None:
        if symbol in self._chosen:
            return self._columns[self._chosen[symbol]]
        quantity, taken = self._law.inputs[symbol].quantity, self._chosen.values()
        free = [c for c in self._columns.values() if c.name not in taken and not c.levels]
        named = [c for c in free if split_header(c.name)[0] == symbol]
        alike = [c for c in free if c.holds(quantity.name)]
        found = [c for c in alike if c in named] or alike or [c for c in named if not c.quantity]
        if len(found) > 1:
            raise DataError(
                f"{listing(repr(c.name) for c in found)} could each be the {quantity.label} of "
                f"{self._law.name}. Choose with columns={{{symbol!r}: {found[0].name!r}}}."
            )
        return found[0] if found else None


def by_name(option: str, given: Any) -> dict[str, Any]:
    """An option that maps names to values, which may be None."""
    if not isinstance(given, Mapping | None):
        raise DataError(f"{option}= must be a dictionary by name; got {given!r}.")
    return dict(given or {})


def chosen_headers(columns: Any) -> dict[str, str]:
    """The option ``columns``: a header for each symbol that the user has placed."""
    return {symbol: header_text(name) for symbol, name in by_name("columns", columns).items()}


def require_symbols(law: Law, chosen: Mapping[str, str]) -> None:
    """Refuse a column that was chosen for a symbol which the law does not have."""
    for symbol in chosen.keys() - law.inputs.keys():
        raise unknown(f"symbol of {law.name}", symbol, law.inputs)


def for_target(law: Law, target: Column) -> Law:
    """The law to fit to a target: with no time, a rate is taken for the first year's damage."""
    if law.gives.quantity.cumulative and target.holds(*RATES) and len(law.inputs) > 1:
        return replace(law, inputs={**law.inputs, "t": replace(law.inputs["t"], otherwise="1")})
    return law
