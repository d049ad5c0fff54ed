"""``fit_law`` against SciPy: Klinesmith's law by differential evolution, and many small fits.

Needs ``SYMCORR_DATA``. Run ``python -m benchmarks.laws_speed`` on a quiet machine.
"""

import tracemalloc
import warnings
from functools import partial

import numpy as np
import pandas as pd
from scipy.optimize import curve_fit, differential_evolution

import symcorr
from benchmarks.harness import timed, write_table

SEEDS = range(3)
# Differential evolution cannot run without limits. These hold the best fit under either loss.
LIMITS = {"A": (0.01, 100), "B": (0, 2), "C": (100, 10_000), "D": (-2, 2), "E": (0.1, 10_000)}
LIMITS |= {"F": (-5, 300), "G": (0.1, 10_000), "H": (-5, 300), "J": (-0.2, 0.2), "T0": (0, 40)}


def by_symcorr(table, loss, seed, cv=None):
    law = symcorr.fit_law(table, "klinesmith", loss=loss, cv=cv, random_state=seed, n_jobs=1)
    return law.predict(table)


def by_scipy(table, loss, seed, **settings):
    t, wet, so2, cl, temperature = table[["t", "TOW", "SO2", "Cl", "T"]].to_numpy().T.copy()
    measured = table["loss"].to_numpy()

    def law(values):
        a, b, c, d, e, f, g, h, j, t0 = values
        pollution = (1 + so2 / e) ** f * (1 + cl / g) ** h
        return a * t**b * (wet / c) ** d * pollution * np.exp(j * (temperature + t0))

    def cost(values):
        return min(1e300, squares(law(values), measured, loss))

    with np.errstate(all="ignore"):
        return law(differential_evolution(cost, [*LIMITS.values()], rng=seed, **settings).x)


def squares(predicted, measured, loss):
    residuals = np.log(predicted / measured) if loss == "log" else predicted - measured
    return residuals @ residuals


def klinesmith():
    table = symcorr.datasets.load_atmospheric_steel_16_years()
    by_symcorr(table, "log", 0)
    methods = {
        "fit_law": by_symcorr,
        "fit_law, with its five-fold validation": partial(by_symcorr, cv=5),
        "differential_evolution, defaults": by_scipy,
        "differential_evolution, tol=1e-4": partial(by_scipy, tol=1e-4),
    }
    rows = []
    for loss in ("log", "squared"):
        for label, method in methods.items():
            runs = [timed(method, table, loss, seed) for seed in SEEDS]
            error = np.median([squares(run[0], table["loss"].to_numpy(), loss) for run in runs])
            rows.append([loss, label, f"{error:.5g}", f"{np.median([run[1] for run in runs]):.2f}"])
    header = ["Loss", "Method", "Sum of squares", "CPU seconds"]
    write_table("laws_klinesmith", pd.DataFrame(rows, columns=header))


def inspections(points):
    """Simulated: six readings at each point, of a power law of its own with 5 % scatter."""
    rng = np.random.default_rng(0)
    point, t = np.repeat(np.arange(points), 6), np.tile([1.0, 2, 4, 8, 12, 16], points)
    scale, exponent = rng.lognormal(3.5, 0.5, points), rng.uniform(0.3, 0.9, points)
    loss = scale[point] * t ** exponent[point] * rng.lognormal(0, 0.05, len(t))
    return pd.DataFrame({"point": [f"P{k}" for k in point], "t": t, "loss": loss})


def loop(table):
    return [
        curve_fit(lambda t, a, n: a * t**n, rows["t"].to_numpy(), rows["loss"].to_numpy())
        for _, rows in table.groupby("point")
    ]


def groups():
    fit = partial(symcorr.fit_law, law="power", by="point", n_jobs=1)
    fit(inspections(100))
    rows = []
    for points in (1000, 10_000):
        table = inspections(points)
        methods = (fit, partial(fit, cv=None), loop)
        seconds = [min(timed(method, table)[1] for _ in SEEDS) for method in methods]
        tracemalloc.start()
        fit(table)
        peak = tracemalloc.get_traced_memory()[1]
        tracemalloc.stop()
        rows.append([f"{points:,}", *(f"{each:.2f}" for each in seconds), f"{peak / 1e6:.1f}"])
    header = ["Points", "fit_law, s", "With cv=None, s", "Loop over curve_fit, s", "Peak MB"]
    write_table("laws_groups", pd.DataFrame(rows, columns=header))


if __name__ == "__main__":
    warnings.simplefilter("ignore", UserWarning)
    klinesmith()
    groups()
