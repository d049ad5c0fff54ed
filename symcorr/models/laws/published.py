"""Catalogue laws with their published constants, ready to predict."""

import warnings
from collections.abc import Mapping
from dataclasses import dataclass, field
from math import inf
from typing import ClassVar

import numpy as np
import pandas as pd
from scipy.special import ndtri

from symcorr.corrosion.laws import Law, Measure, find_law
from symcorr.corrosion.quantities import QUANTITIES
from symcorr.errors import DataError
from symcorr.expression.tree import columns_of, evaluate
from symcorr.models.equation import Equation
from symcorr.models.intervals import check_level
from symcorr.models.laws.binding import Binding, chosen_headers, require_symbols
from symcorr.table.columns import Column, conform, describe
from symcorr.table.dates import with_exposure_time
from symcorr.table.frames import with_text_headers


def published_law(name: str, *, columns: Mapping[str, str] | None = None) -> "PublishedLaw":
    """A law of the catalogue with its published constants, as an `Equation`. Nothing is fitted.

    Its ``predict`` finds each input in a table by quantity, whatever the header, and converts it
    from the unit that the header gives. A column with no unit must be in the law's own; values
    that are implausible in it are an error. The result is in the law's unit.

    Parameters
    ----------
    name
        One of those that ``symcorr laws`` lists, such as ``"iso9223_steel"``.
    columns
        The header for a symbol of the law, where it would not be recognised.
    """
    law = find_law(name)
    if not law.published:
        raise DataError(
            f"{law.name} is a form, with no constants to quote. "
            f"Fit it to your data: fit_law(data, {law.name!r}), or symcorr fit --law {law.name}."
        )
    headers = chosen_headers(columns)
    require_symbols(law, headers)
    inputs = {s: each for s, each in law.inputs.items() if s in columns_of(law.tree)}
    return PublishedLaw(
        formula=law.tree,
        target_column=_column(f"{law.gives.quantity.label} ({law.gives.unit})", law.gives),
        offered={symbol: _column(symbol, each) for symbol, each in inputs.items()},
        domain={symbol: _domain(each) for symbol, each in inputs.items()},
        loss="log",
        notes=(f"Units: {_units(inputs)}.", law.remarks),
        citation=law.source,
        name=law.name,
        headers=headers,
    )


@dataclass(kw_only=True, eq=False, repr=False)
class PublishedLaw(Equation):
    """An `Equation` from `published_law`. Its formula and exports are in the law's own units."""

    name: str
    headers: dict[str, str] = field(default_factory=dict)

    kind: ClassVar = "published"

    @property
    def law(self) -> Law:
        """Its entry in the catalogue."""
        return find_law(self.name)

    def facts(self) -> dict[str, list[str]]:
        facts = super().facts()
        return {"Notes" if label == "Data" else label: lines for label, lines in facts.items()}

    @property
    def has_intervals(self) -> bool:
        return self.law.scatter is not None

    def features(self, data: pd.DataFrame) -> pd.DataFrame:
        """The law's inputs in its own units, from the columns that hold those quantities."""
        binding = self._bind(data)
        if binding.assumed:
            warnings.warn(f"{self.name}: {binding.assumed}", stacklevel=4)
        table = conform(data, binding.used.values())
        values = {s: evaluate(binding.sources[s], table) for s in self.used}
        return pd.DataFrame({s: v + np.zeros(len(table)) for s, v in values.items()}, data.index)

    def over(self, data: pd.DataFrame) -> Equation:
        """The law as a plain `Equation` in a table's own headers and units.

        Its exports have the conversions written in, and its notes say how each column was read.
        """
        binding = self._bind(data)
        notes = (binding.read, binding.assumed, _unwatched(self.law, binding), self.law.remarks)
        return Equation(
            formula=binding.formula,
            target_column=self.target_column,
            offered={column.name: column for column in binding.used.values()},
            domain=binding.ranges,
            loss=self.loss,
            notes=tuple(filter(None, notes)),
            citation=self.citation,
        )

    def category(self, data: pd.DataFrame) -> pd.Series:
        """Each row's corrosivity category of ISO 9223, from ``"C1"`` to ``"CX"``."""
        limits = self.law.categories
        if not limits:
            raise DataError(f"{self.name} has no categories; the laws of ISO 9223 do.")
        places = np.searchsorted(list(limits.values()), self._checked(data))
        names = [*limits, f"above {list(limits)[-1]}"]
        return pd.Series(
            pd.Categorical.from_codes(places, names, True), data.index, name="category"
        )

    def margins(self, level: float = 0.9) -> tuple[float, float]:
        check_level(level)
        width = self.upper_margin((1 + level) / 2)
        return -width, width

    def upper_margin(self, level: float = 0.95) -> float:
        check_level(level)
        if self.law.scatter is None:
            raise DataError(
                f"The source of {self.name} states no uncertainty, so it has no interval. "
                "One comes from fitting a law to your own measurements, with fit_law."
            )
        return float(self.law.scatter * ndtri(level))

    def _bind(self, data: pd.DataFrame) -> Binding:
        table, _ = with_exposure_time(with_text_headers(data))
        return Binding(self.law, describe(table), table, self.headers)


def _unwatched(law: Law, binding: Binding) -> str:
    """A sentence on the valid ranges that belong to no one column, if there are any."""
    worked_out = [symbol for symbol, source in binding.sources.items() if columns_of(source)]
    measures = {symbol: law.inputs[symbol] for symbol in worked_out if symbol not in binding.used}
    ranges = [f"{s} {each.span} {each.unit}" for s, each in measures.items() if each.valid]
    return f"No warning is given outside these valid ranges: {', '.join(ranges)}." * bool(ranges)


def _column(name: str, measure: Measure) -> Column:
    return Column(name, QUANTITIES.get(measure.quantity.name), measure.unit or None)


def _domain(measure: Measure) -> tuple[float, float]:
    return measure.valid or (0.0 if measure.quantity.never_negative else -inf, inf)


def _units(inputs: Mapping[str, Measure]) -> str:
    return ", ".join(f"{symbol} in {each.unit}" for symbol, each in inputs.items() if each.unit)
