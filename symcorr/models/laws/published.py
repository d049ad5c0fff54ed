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
from symcorr.errors import DataError, unknown
from symcorr.expression.tree import Variable, columns_of, evaluate
from symcorr.models.equation import Equation
from symcorr.models.intervals import check_level
from symcorr.models.laws.binding import Binding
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

    Examples
    --------
    >>> site = pd.DataFrame({"T": [15], "RH": [75], "SO2": [16], "Cl": [30]})
    >>> published_law("iso9223_steel").predict(site).round(1)
    array([43.8])
    """
    law = find_law(name)
    if not law.published:
        raise DataError(
            f"{law.name} is a form, with no constants to quote. "
            f"Fit it to your data: fit_law(data, {law.name!r})."
        )
    for symbol in (columns or {}).keys() - law.inputs.keys():
        raise unknown(f"symbol of {law.name}", symbol, law.inputs)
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
        headers=dict(columns or {}),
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
        if binding.stand_ins:
            warnings.warn(f"{self.name}: {binding.assumed}", stacklevel=4)
        table = conform(data, binding.used)
        values = {s: evaluate(binding.over_columns(Variable(s)), table) for s in self.used}
        return pd.DataFrame({s: v + np.zeros(len(table)) for s, v in values.items()}, data.index)

    def over(self, data: pd.DataFrame) -> Equation:
        """The law as a plain `Equation` in a table's own headers and units.

        Its exports have the conversions written in, and its notes say how each column was read.
        """
        binding = self._bind(data)
        return Equation(
            formula=binding.over_columns(self.formula),
            target_column=self.target_column,
            offered=binding.used,
            domain=binding.valid_ranges,
            loss=self.loss,
            notes=tuple(filter(None, (binding.read, binding.assumed, self.law.remarks))),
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
        binding = Binding(self.law, describe(table), table, self.headers)
        binding.over_columns(self.formula)
        return binding


def _column(name: str, measure: Measure) -> Column:
    return Column(name, QUANTITIES.get(measure.quantity.name), measure.unit or None)


def _domain(measure: Measure) -> tuple[float, float]:
    return measure.valid or (0.0 if measure.quantity.never_negative else -inf, inf)


def _units(inputs: Mapping[str, Measure]) -> str:
    return ", ".join(f"{symbol} in {each.unit}" for symbol, each in inputs.items() if each.unit)
