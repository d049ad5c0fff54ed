from functools import partial

import numpy as np
import pandas as pd
import pytest

import symcorr
from symcorr.datasets import load_simulated_pitting


def small_forests(patch):
    smaller = partial(symcorr.PittingClassifier, n_estimators=60)
    patch.setattr("symcorr.models.pitting.model.PittingClassifier", smaller)


@pytest.fixture(autouse=True)
def quick_fits(monkeypatch):
    small_forests(monkeypatch)


@pytest.fixture(scope="session")
def tests():
    return load_simulated_pitting()


@pytest.fixture(scope="session")
def model(tests):
    """A validated model that is set to catch nine pitting cases in ten."""
    with pytest.MonkeyPatch.context() as patch:
        small_forests(patch)
        return symcorr.fit_pitting(tests, recall=0.9, cv=3, n_jobs=1)


@pytest.fixture(scope="session")
def hot_pits():
    """Makes 24 tests, of which those above a temperature pit."""

    def make(sound="no", pitted="yes", above=50):
        temperature = np.linspace(20, 80, 24)
        labels = pd.Series(temperature > above).map({False: sound, True: pitted})
        return pd.DataFrame({"T": temperature, "pitting": labels})

    return make
