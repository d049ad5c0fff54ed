"""Descriptors of a steel and of the brine around it, as plain functions.

Arguments are numbers or arrays that broadcast together. They are checked first, and an impossible
value raises :class:`~symcorr.DataError`.
"""

from collections.abc import Mapping

import numpy as np
import pandas as pd
import periodictable
from numpy.typing import ArrayLike
from phreeqc import Phreeqc

from symcorr.errors import DataError, listing, unknown

NON_METALS = frozenset({"H", "B", "C", "N", "O", "Si", "P", "S", "As", "Se", "Te"})

#: Where the CO2/H2S ratio stops: one part per million of H2S counts as none.
SWEETEST = 1e6

_ATOMIC_MASSES = {element.symbol: element.mass for element in periodictable.elements}
_BAR_PER_ATMOSPHERE = 1.01325

# Each ion's name in PHREEQC, formula, charge, and greatest content in mg/kg (about saturation).
_IONS = {
    "bicarbonate": ("C(4)", "HCO3", -1, 60_000),
    "chloride": ("Cl", "Cl", -1, 250_000),
    "calcium": ("Ca", "Ca", 2, 100_000),
    "magnesium": ("Mg", "Mg", 2, 60_000),
    "sulfate": ("S(6)", "SO4", -2, 100_000),
}


def pren(chromium: ArrayLike, molybdenum: ArrayLike, nitrogen: ArrayLike = 0.0) -> np.ndarray:
    """Pitting resistance equivalent number, ``Cr + 3.3 Mo + 16 N``.

    It ranks stainless steels (about 18 to 45), and says little about low-alloy steels.

    Parameters
    ----------
    chromium, molybdenum, nitrogen : array_like
        Content of each element [mass %].

    Returns
    -------
    ndarray
        PREN; higher resists pitting better.
    """
    return (
        _content("chromium", chromium)
        + 3.3 * _content("molybdenum", molybdenum)
        + 16 * _content("nitrogen", nitrogen)
    )


def element_mass_index(composition: Mapping[str, ArrayLike]) -> np.ndarray:
    """The index Ya of Qu et al. (2021): the sum of atomic mass times content.

    The paper does not say whether the iron balance counts. Here it does not, since it would
    swamp the alloying elements.

    Parameters
    ----------
    composition : mapping of str to array_like
        Content by element symbol [mass %], such as ``{"C": 0.1, "Mn": 1.4}``.

    Returns
    -------
    ndarray
        Ya [g/mol × mass %].
    """
    return np.asarray(sum(_mass_terms(composition).values()))


def nonmetal_ratio(composition: Mapping[str, ArrayLike]) -> np.ndarray:
    """The ratio Yb/Yc of Qu et al. (2021): the mass index of non-metals over that of metals.

    Silicon counts as a non-metal, and iron is left out.

    Parameters
    ----------
    composition : mapping of str to array_like
        Content by element symbol [mass %].

    Returns
    -------
    ndarray
        Yb/Yc.
    """
    terms = _mass_terms(composition)
    metals = np.asarray(sum(terms[symbol] for symbol in terms if symbol not in NON_METALS))
    if np.any(metals == 0):
        raise DataError("Yb/Yc is undefined for a steel with no metal but iron. Give its Mn too.")
    return sum(terms[symbol] for symbol in terms if symbol in NON_METALS) / metals


def co2_h2s_ratio(co2_pressure: ArrayLike, h2s_pressure: ArrayLike) -> np.ndarray:
    """The ratio of CO2 to H2S: as a rule of thumb, sweet above 500 and sour below 20.

    Parameters
    ----------
    co2_pressure, h2s_pressure : array_like
        Partial pressures [bar].

    Returns
    -------
    ndarray
        The ratio, up to 1e6, which is also its value where there is no H2S.
    """
    co2, h2s = _pressure("co2_pressure", co2_pressure), _pressure("h2s_pressure", h2s_pressure)
    ratio = np.full(np.broadcast(co2, h2s).shape, SWEETEST)
    return np.divide(co2, h2s, out=ratio, where=co2 < SWEETEST * h2s)


def in_situ_ph(
    temperature: ArrayLike,
    co2_pressure: ArrayLike = 0.0,
    h2s_pressure: ArrayLike = 0.0,
    *,
    bicarbonate: ArrayLike,
    chloride: ArrayLike = 0.0,
    calcium: ArrayLike = 0.0,
    magnesium: ArrayLike = 0.0,
    sulfate: ArrayLike = 0.0,
) -> np.ndarray:
    """The pH of a brine at its working temperature and gas pressures.

    It is computed by PHREEQC with the Pitzer database. Sodium (or chloride, if anions are short)
    balances the charge, and no mineral precipitates.

    Parameters
    ----------
    temperature : array_like
        From 0 to 200 [°C].
    co2_pressure, h2s_pressure : array_like
        Partial pressures [bar].
    bicarbonate : array_like
        Alkalinity as HCO3 [mg per kg of water, close to mg/L]; 0 for condensed water. It has no
        default because leaving it out can lower the pH by more than one unit.
    chloride, calcium, magnesium, sulfate : array_like
        Dissolved ions [mg per kg of water].

    Returns
    -------
    ndarray
        The pH, to four decimals.
    """
    ions = (bicarbonate, chloride, calcium, magnesium, sulfate)
    conditions = np.broadcast_arrays(
        _within("temperature", temperature, 200, "°C"),
        _pressure("co2_pressure", co2_pressure) / _BAR_PER_ATMOSPHERE,
        _pressure("h2s_pressure", h2s_pressure) / _BAR_PER_ATMOSPHERE,
        *map(_molality, _IONS, ions),
    )
    rows = np.stack(conditions, axis=-1).reshape(-1, len(conditions))
    distinct, which = np.unique(rows, axis=0, return_inverse=True)
    engine = Phreeqc()
    engine.LoadBuiltInDatabase("pitzer.dat")
    ph = np.array([_equilibrate(engine, *row) for row in distinct.tolist()])
    return ph[which].reshape(conditions[0].shape)


def _equilibrate(
    engine: Phreeqc, temperature: float, co2: float, h2s: float, *molalities: float
) -> float:
    """The pH of one brine under its gas; pressures in atmospheres, ions in mmol/kg."""
    ions = dict(zip((name for name, *_ in _IONS.values()), molalities, strict=True))
    charge = sum(ions[name] * valence for name, _, valence, _ in _IONS.values())
    ions["Na"] = max(-charge, 0)
    ions["Cl"] += max(charge, 0)
    # H2Sg is the database's H2S that takes no part in redox reactions. 10 mol never runs out.
    gases = {"CO2(g)": co2, "H2Sg(g)": h2s}
    script = [
        f"SOLUTION 1\n temp {temperature}\n units mmol/kgw\n pH 7 charge",
        *(f" {name} {amount}" for name, amount in ions.items() if amount),
        "EQUILIBRIUM_PHASES 1",
        *(f" {gas} {np.log10(pressure)} 10" for gas, pressure in gases.items() if pressure),
        "SELECTED_OUTPUT\n -reset false\n -pH true\nEND",
    ]
    if engine.RunString("\n".join(script)):
        raise DataError(
            f"PHREEQC found no equilibrium at {temperature:g} °C, "
            f"{(co2 + h2s) * _BAR_PER_ATMOSPHERE:g} bar of CO2 and H2S and "
            f"{ions['Cl'] / 1000:.3g} mol/kg of chloride. Check the units of that row."
        )
    # Later decimals are the solver's noise, which would make equal brines differ.
    return round(engine.GetSelectedOutput()["pH"][-1], 4)


def _mass_terms(composition: Mapping[str, ArrayLike]) -> dict[str, np.ndarray]:
    for symbol in composition:
        if symbol not in _ATOMIC_MASSES:
            raise unknown("element", symbol, _ATOMIC_MASSES)
    return {
        symbol: _ATOMIC_MASSES[symbol] * _content(symbol, content)
        for symbol, content in composition.items()
        if symbol != "Fe"
    }


def _molality(ion: str, content: ArrayLike) -> np.ndarray:
    _, formula, _, most = _IONS[ion]
    return _within(ion, content, most, "mg/kg") / periodictable.formula(formula).mass


def _content(name: str, values: ArrayLike) -> np.ndarray:
    return _within(name, values, 100, "mass %")


def _pressure(name: str, values: ArrayLike) -> np.ndarray:
    return _within(name, values, 1000, "bar")


def _within(name: str, values: ArrayLike, most: float, unit: str) -> np.ndarray:
    """Values as floats, refused unless from 0 to ``most``: PHREEQC takes nonsense in silence."""
    try:
        numbers = np.asarray(values, dtype=float)
    except (TypeError, ValueError) as error:
        raise DataError(f"{name} must be numbers, in {unit} ({error}).") from None
    wrong = ~((numbers >= 0) & (numbers <= most))
    if not wrong.any():
        return numbers
    found = listing((f"{value:g}" for value in np.unique(numbers[wrong])), most=3)
    if isinstance(values, pd.Series):
        found += f" from {values.name!r} in rows {listing(values.index[wrong])}"
    raise DataError(f"{name} must lie in 0–{most:g} {unit}, got {found}. Check its unit.")
