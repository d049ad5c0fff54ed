"""The assets as they are now, and what their law says will become of them."""

from dataclasses import dataclass
from math import inf
from typing import Self

import numpy as np
import pandas as pd

from symcorr.assessment.life_growth import Law, time_to_reach
from symcorr.assessment.life_measurements import measurements
from symcorr.assessment.swings import Case, compute_cases, on_features, typical_case
from symcorr.corrosion.names import words
from symcorr.errors import DataError, listing
from symcorr.models.summary import number
from symcorr.table.columns import Column, conform
from symcorr.table.frames import rows

_DRIVERS = 3
_NOTABLE = 1.1


@dataclass(frozen=True)
class Assets:
    """A table's rows under a law.

    Attributes
    ----------
    expected, damage
        The law's damage at the present ages; and the measured damage, or else that.
    sources, unused
        The columns of measurements, of which the worst counts; and those of other damage.
    scale
        Measured over expected. It is 1 where either is zero: a wall found sound still corrodes.
    outside
        For each asset, the inputs that are outside the model's valid ranges.
    """

    law: Law
    features: pd.DataFrame
    ages: np.ndarray
    expected: np.ndarray
    damage: np.ndarray
    sources: list[str]
    unused: list[str]
    measured: np.ndarray
    scale: np.ndarray
    outside: pd.Series

    @classmethod
    def of(cls, law: Law, table: pd.DataFrame, columns: dict[str, Column]) -> Self:
        features, ages = law.model.features(table)[list(law.model.used)], np.zeros(len(table))
        if law.time:
            timed = features if law.ages_matter else conform(table, [Column(law.time.name)])
            ages = timed[law.time.name].to_numpy()
            _refuse(ages < 0, table, f"Column {law.time.name!r} is negative")
        expected = law.damage(features, ages)[0]
        _refuse(~np.isfinite(expected), table, "The model has no finite value")
        sources, unused = measurements(law, table, columns)
        each = [_through(law, features, ages, *source) for source in sources.items()]
        found, scale = np.fmax.reduce([np.full((2, len(table)), np.nan), *each])
        measured = ~np.isnan(found)
        return cls(
            law=law,
            features=features,
            ages=ages,
            expected=expected,
            damage=np.where(measured, found, expected),
            sources=list(sources),
            unused=unused,
            measured=measured,
            scale=np.where(measured, scale, 1),
            outside=pd.Series(law.model.outside(table), table.index),
        )

    def lives(self, limits: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """The central and the conservative life of each asset."""
        self._require_growth()
        span = self.law.span
        life = time_to_reach(lambda *at: self._curves(*at)[0], self.ages, limits, span)
        bounded = time_to_reach(lambda *at: self._curves(*at)[1], self.ages, limits, span)
        now = self._curves(np.arange(len(limits)), self.ages)[1]
        with np.errstate(all="ignore"):
            steady = np.where(self.ages > 0, np.maximum(limits - now, 0) * self.ages / now, inf)
        return life, np.minimum.reduce([life, bounded, steady])

    def status(self, life: np.ndarray, conservative: np.ndarray) -> np.ndarray:
        """How to read each asset's figures: the first of these cases that holds."""
        cases = {
            "past limit": life == 0,
            "may be past limit": conservative == 0,
            "beyond data": np.isinf(life) | (self.ages + life > self.law.horizon),
            "outside ranges": (self.outside != "").to_numpy(),
            "constant rate": np.full(len(life), not self.law.ages_matter),
        }
        return np.select(list(cases.values()), list(cases), "within data")

    def drivers(self) -> list[str]:
        """For each asset, what most raises its damage over that of a typical asset of its age."""
        law, features = self.law, self.features
        ages = np.where(self.ages > 0, self.ages, law.year)
        typical = _middling_case(law)
        typical.pop(law.time.name if law.time else "", None)
        here, factors = law.values(features, ages), []
        for name, value in typical.items():
            usual = features.copy()
            usual[name] = pd.array([value] * len(usual), features[name].dtype)
            factors.append(_ratio(here, law.values(usual, ages)))
        table = np.array([*factors, self.scale])
        inputs = [(name, features[name].to_numpy(), value) for name, value in typical.items()]

        def phrase(place: int, row: int) -> str:
            if place == len(inputs):
                return f"measured {number(self.scale[row], 2)} × law"
            name, values, usual = inputs[place]
            if isinstance(usual, str):
                return f"{name} {values[row]}"
            return f"{'high' if values[row] > usual else 'low'} {name} ({number(values[row])})"

        order = np.argsort(-table, axis=0, kind="stable")[:_DRIVERS].T
        plain = _as_age(law.time.name) if law.time else "none stands out"
        return [
            ", ".join(phrase(n, row) for n in top if table[n, row] >= _NOTABLE) or plain
            for row, top in enumerate(order)
        ]

    def notes(self) -> list[str]:
        """What the figures rest on."""
        law, count, several = self.law, int(self.measured.sum()), len(self.sources) > 1
        notes = [
            f"The law is scaled through the measured {' or '.join(map(repr, self.sources))} of "
            f"{count:,} of the {len(self.ages):,} assets{', the worst counting' * several}."
            if count
            else f"The table has no measured {law.target.name!r}, so the law gives the damage."
        ]
        if self.unused:
            notes.append(f"The lives take no account of {listing(map(repr, self.unused))}.")
        if law.time is None:
            notes.append(
                "The table has no ages, so no damage before now is counted unless it was measured."
            )
        elif law.time.unit is None:
            notes.append(f"{law.time.name!r} is assumed to be in years.")
        if not law.ages_matter:
            notes.append("The rate is taken to stay the same at all ages.")
        if len(outside := self.outside[self.outside != ""]):
            notes.append(
                f"The model's stated error does not hold in {rows(outside.index)}, where an input "
                f"is outside its valid range: {listing(outside.unique(), most=4)}."
            )
        return notes

    def _curves(self, at: np.ndarray, ages: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """Some assets' damage at later ages, and its bound. A measurement is not in doubt."""
        central, upper = self.law.damage(self.features.iloc[at], ages)
        with np.errstate(all="ignore"):
            growth = self.scale[at] * np.maximum(central - self.expected[at], 0)
            bound = np.where(growth > 0, growth * upper / central, 0)
        now = self.damage[at]
        return now + growth, np.where(self.measured[at], now + bound, upper)

    def _require_growth(self) -> None:
        law, count = self.law, len(self.ages)
        early, late = (law.damage(self.features, np.full(count, law.span * n))[0] for n in (0.1, 1))
        if 2 * np.sum(late > early * (1 + 1e-6)) < count:
            raise DataError(
                "The model's damage does not grow with time for most of these assets, so it cannot "
                "give them a life. Check their inputs, or fit a law that grows, such as 'power'."
            )


def _middling_case(law: Law) -> Case:
    """The typical inputs, each category at its median level: the commonest may be the worst."""
    model = on_features(law.model)
    case = typical_case(model, model.used)
    for name, column in model.columns.items():
        if column.levels:
            found = compute_cases(model, [case | {name: level} for level in column.levels])
            case[name] = column.levels[np.argsort(found, kind="stable")[(len(found) - 1) // 2]]
    return case


def _as_age(header: str) -> str:
    return header if "age" in words(header) else f"age ({header})"


def _through(
    law: Law, features: pd.DataFrame, ages: np.ndarray, source: str, found: np.ndarray
) -> np.ndarray:
    """Two rows: the damage that a column shows, and that over the law's. Its gaps stay gaps."""
    _refuse(found < 0, features, f"Column {source!r} is negative")
    expected = law.damage(features, ages)[0]
    if law.rate and source == law.target.name:
        scale = _ratio(found, law.values(features, ages))
        found = np.where((found > 0) & (expected > 0), scale * expected, found * law.periods(ages))
    else:
        scale = _ratio(found, expected)
    if law.time:
        _refuse((found > 0) & (ages == 0), features, f"{source!r} shows damage at age zero")
    return np.where(np.isnan(found), np.nan, [found, scale])


def _ratio(top: np.ndarray, bottom: np.ndarray) -> np.ndarray:
    return np.divide(top, bottom, out=np.ones(len(top)), where=(top > 0) & (bottom > 0))


def _refuse(wrong: np.ndarray, table: pd.DataFrame, what: str) -> None:
    if wrong.any():
        raise DataError(f"{what} in {rows(table.index[wrong])}. Correct or remove those rows.")
