import numpy as np
import pandas as pd
import pytest


@pytest.fixture(scope="session")
def exposures():
    """Makes 25 sites' losses at four times, by Klinesmith's law."""

    def make(noise=0.0):
        rng = np.random.default_rng(0)
        sites = pd.DataFrame(rng.uniform([900, 1, 1, 0], [7000, 120, 400, 28], (25, 4)))
        sites = sites.set_axis(["TOW", "SO2", "Cl", "T"], axis=1).assign(site=range(25))
        d = sites.merge(pd.DataFrame({"t": [1.0, 2, 4, 8]}), how="cross")
        pollution = (1 + d["SO2"] / 15) ** 0.7 * (1 + d["Cl"] / 80) ** 0.4
        loss = (
            20 * d["t"] ** 0.6 * (d["TOW"] / 3800) ** 0.5 * pollution * np.exp(0.02 * (d["T"] + 20))
        )
        return d.assign(loss=loss * rng.lognormal(0, noise, 100))

    return make


@pytest.fixture(scope="session")
def series():
    """Makes one site's losses, 40 t^0.6."""

    def make(noise=0.1, rows=40):
        t = np.linspace(1, 20, rows)
        scatter = np.random.default_rng(1).lognormal(0, noise, rows)
        return pd.DataFrame({"t": t, "loss": 40 * t**0.6 * scatter})

    return make


@pytest.fixture(scope="session")
def inspections():
    """Makes shuffled readings of points that each have a power law of their own."""

    def make(points, times=(1.0, 2, 4, 8, 12, 16), noise=0.05):
        rng = np.random.default_rng(0)
        truth = pd.DataFrame(
            {"A": rng.lognormal(3.5, 0.5, points), "n": rng.uniform(0.4, 0.9, points)}
        )
        d = truth.reset_index(names="point").merge(pd.DataFrame({"t": times}), how="cross")
        d["loss"] = d["A"] * d["t"] ** d["n"] * rng.lognormal(0, noise, len(d))
        return d.drop(columns=["A", "n"]).sample(frac=1, random_state=0)

    return make
