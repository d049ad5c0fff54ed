"""A SIMULATED exposure programme, so that symcorr can be tried with no download."""

import numpy as np
import pandas as pd

from symcorr.expression.parser import parse
from symcorr.expression.tree import evaluate

_SITES = 24
_YEARS = (1, 2, 4, 8, 16)
_SITE_SCATTER = 0.10
_COUPON_SCATTER = 0.05

# Carbon steel: the first-year loss of ISO 9223:2012, carried forward by ISO 9224:2012.
_LOSS = (
    "(1.77 * SO2^0.52 * exp(0.020*RH + min(0.150*(T - 10), -0.054*(T - 10)))"
    " + 0.102 * Cl^0.62 * exp(0.033*RH + 0.040*T)) * t^0.523"
)


def load_simulated_steel() -> pd.DataFrame:
    """SIMULATED thickness loss of carbon steel at 24 invented sites, after 1 to 16 years.

    The values follow ISO 9223 and ISO 9224, with 10 % scatter between sites and 5 % between
    coupons. They are no evidence about steel. The headers give the units.
    """
    # NumPy promises that this generator's stream never changes, so the table does not either.
    random = np.random.RandomState(0)
    climate = {
        "T": random.uniform(4, 27, _SITES).round(1),
        "RH": random.uniform(55, 88, _SITES).round(),
        "SO2": np.exp(random.uniform(np.log(2), np.log(90), _SITES)).round(1),
        "Cl": np.exp(random.uniform(np.log(2), np.log(300), _SITES)).round(1),
    }
    site = np.repeat(np.arange(_SITES), len(_YEARS))
    rows = {name: values[site] for name, values in climate.items()} | {"t": np.tile(_YEARS, _SITES)}
    scatter = random.normal(0, _SITE_SCATTER, _SITES)[site]
    scatter += random.normal(0, _COUPON_SCATTER, len(site))
    return pd.DataFrame(
        {
            "site": [f"simulated-{number + 1:02}" for number in site],
            "T (°C)": rows["T"],
            "RH (%)": rows["RH"],
            "SO2 (mg/m²/d)": rows["SO2"],
            "Cl (mg/m²/d)": rows["Cl"],
            "t (y)": rows["t"],
            "loss (µm)": (evaluate(parse(_LOSS), rows) * np.exp(scatter)).round(1),
        }
    )
