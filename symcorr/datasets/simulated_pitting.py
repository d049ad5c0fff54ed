"""A simulated table of immersion tests, with the columns of Qu et al. (2021).

Nothing here was measured, and the rule that decides pitting is invented. The table shows how the
pitting tools work; a score on it is no evidence about steel.
"""

import numpy as np
import pandas as pd
from scipy.special import expit

from symcorr.corrosion.chemistry import co2_h2s_ratio, in_situ_ph, nonmetal_ratio

# Ranges in mass %, of the order found in line pipe.
_ELEMENTS = {
    "C": (0.04, 0.26),
    "Si": (0.15, 0.40),
    "Mn": (0.5, 1.8),
    "P": (0.004, 0.020),
    "S": (0.001, 0.010),
    "Cr": (0.02, 1.0),
    "Ni": (0.01, 0.30),
    "Cu": (0.01, 0.30),
    "Mo": (0.005, 0.30),
    "Ti": (0.002, 0.025),
    "Nb": (0.002, 0.06),
    "Al": (0.01, 0.05),
    "V": (0.002, 0.08),
}
_STEELS = 12


def load_simulated_pitting(rows: int = 100, random_state: int = 0) -> pd.DataFrame:
    """SIMULATED immersion tests of pipeline steels in CO2/H2S brine; no evidence about steel.

    The log-odds of pitting rise as the in-situ pH falls, and less steeply with chloride, time and
    the steel's Yb/Yc. Neither the pH nor Yb/Yc is a column: a model has to compute them.

    Parameters
    ----------
    rows : int, default 100
    random_state : int, default 0

    Returns
    -------
    DataFrame
        26 inputs, with units in their headers, and ``pitting``: ``"yes"`` or ``"no"``.
    """
    random = np.random.default_rng(random_state)
    steels = pd.DataFrame(
        {symbol: random.uniform(*span, _STEELS).round(3) for symbol, span in _ELEMENTS.items()}
    )
    steel = steels.iloc[random.integers(_STEELS, size=rows)].reset_index(drop=True)
    tests = _conditions(random, rows)
    pits = random.random(rows) < expit(_log_odds(steel, tests))
    return steel.add_suffix(" (wt%)").join(tests).assign(pitting=np.where(pits, "yes", "no"))


def _conditions(random: np.random.Generator, rows: int) -> pd.DataFrame:
    def spread(low: float, high: float) -> np.ndarray:
        return np.exp(random.uniform(np.log(low), np.log(high), rows))

    chloride = spread(2_000, 120_000).round(-1)
    calcium = spread(20, 1_000).round()
    ions = {
        "Cl": chloride,
        "HCO3": spread(30, 3_000).round(),
        "Ca": calcium,
        "Mg": (calcium * spread(0.17, 0.25)).round(),
        "Na": (0.648 * chloride - 1.5 * calcium * spread(0.4, 0.6)).round(-1),
        "SO4": spread(20, 2_000).round(),
    }
    co2 = spread(0.02, 4).round(3)
    h2s = spread(0.001, 0.5).round(4) * (random.random(rows) > 0.25)
    return pd.DataFrame(
        {
            "Vs (m/s)": random.choice([0, 0.5, 1, 2, 3], rows),
            "Salinity (g/L)": np.round(sum(ions.values()) / 1000, 1),
            **{f"{ion} (mg/L)": content for ion, content in ions.items()},
            "T (°C)": random.choice(np.arange(30, 130, 10), rows),
            "H2S (MPa)": h2s,
            "CO2 (MPa)": co2,
            "CO2/H2S": co2_h2s_ratio(10 * co2, 10 * h2s).round(3),
            "t (h)": random.choice([72, 120, 168, 240, 360, 720], rows),
        }
    )


def _log_odds(steel: pd.DataFrame, tests: pd.DataFrame) -> np.ndarray:
    ph = in_situ_ph(
        tests["T (°C)"],
        10 * tests["CO2 (MPa)"],
        10 * tests["H2S (MPa)"],
        bicarbonate=tests["HCO3 (mg/L)"],
        chloride=tests["Cl (mg/L)"],
        calcium=tests["Ca (mg/L)"],
        magnesium=tests["Mg (mg/L)"],
        sulfate=tests["SO4 (mg/L)"],
    )
    return (
        4 * (4.9 - ph)
        + 0.7 * np.log(tests["Cl (mg/L)"].to_numpy() / 15_000)
        + 0.7 * np.log(tests["t (h)"].to_numpy() / 220)
        + 1.5 * np.log(nonmetal_ratio(steel.to_dict("series")) / 0.085)
    )
