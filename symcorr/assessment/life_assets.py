"""The assets as they are now, and what their law says will become of them."""

from dataclasses import dataclass
from math import inf
from typing import Self

import numpy as np
import pandas as pd

from symcorr.assessment.life_growth import Law, time_to_reach
from symcorr.assessment.life_limits import in_damage_unit
from symcorr.assessment.swings import typical_case
from symcorr.errors import DataError, listing
from symcorr.models.summary import number
from symcorr.table.columns import Column, conform
from symcorr.table.frames import require_numbers, rows

_DRIVERS = 3
_NOTABLE = 1.1
_MEASURES_OF_DAMAGE = (
    "pit_depth",
    "thickness_loss",
    "mass_loss",
    "remaining_thickness",
    "corrosion_rate",
    "mass_loss_rate",
)


@dataclass(frozen=True)
class Assets:
    """A table's rows under a law.

    Attributes
    ----------
    expected, damage
        The law's damage at the present ages; and the measured damage, or else that.
    source
        The column of measurements, if there is one.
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
    source: str | None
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
        source, found = _measurements(law, table, columns)
        _refuse(found < 0, table, f"Column {source!r} is negative")
        if law.rate and source == law.target.name:
            scale = _ratio(found, law.values(features, ages))
            found = np.where(
                (found > 0) & (expected > 0), scale * expected, found * law.periods(ages)
            )
        else:
            scale = _ratio(found, expected)
        if law.time:
            _refuse((found > 0) & (ages == 0), table, f"{source!r} shows damage at age zero")
        measured = ~np.isnan(found)
        damage = np.where(measured, found, expected)
        outside = pd.Series(law.model.outside(table), table.index)
        return cls(law, features, ages, expected, damage, source, measured, scale, outside)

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
        typical = typical_case(law.model, law.model.used)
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
        plain = f"age ({law.time.name})" if law.time else "none stands out"
        return [
            ", ".join(phrase(n, row) for n in top if table[n, row] >= _NOTABLE) or plain
            for row, top in enumerate(order)
        ]

    def notes(self) -> list[str]:
        """What the figures rest on."""
        law, count = self.law, int(self.measured.sum())
        notes = [
            f"The law is scaled through the measured {self.source!r} of {count:,} of the "
            f"{len(self.ages):,} assets."
            if count
            else f"The table has no measured {law.target.name!r}, so the law gives the damage."
        ]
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


def _measurements(
    law: Law, table: pd.DataFrame, columns: dict[str, Column]
) -> tuple[str | None, np.ndarray]:
    """The measured column, with its gaps. Damage under another header is never passed over."""
    target = law.target.name
    if target in table:
        return target, require_numbers(table[target]).to_numpy()
    others = [
        column
        for name, column in columns.items()
        if name not in law.model.inputs
        and (name.casefold() == target.casefold() or column.holds(*_MEASURES_OF_DAMAGE))
    ]
    if not others:
        return None, np.full(len(table), np.nan)
    only = others[0]
    if len(others) > 1 or not (only.unit and only.quantity and only.quantity.cumulative):
        names = listing(repr(column.name) for column in others)
        raise DataError(
            f"The table has {names}, but not the model's {target!r}. Give the measurement as a "
            f"column {target!r}, in that one's unit, or remove it to use the law alone."
        )
    return only.name, in_damage_unit(law, table, only.name)


def _ratio(top: np.ndarray, bottom: np.ndarray) -> np.ndarray:
    return np.divide(top, bottom, out=np.ones(len(top)), where=(top > 0) & (bottom > 0))


def _refuse(wrong: np.ndarray, table: pd.DataFrame, what: str) -> None:
    if wrong.any():
        raise DataError(f"{what} in {rows(table.index[wrong])}. Correct or remove those rows.")
