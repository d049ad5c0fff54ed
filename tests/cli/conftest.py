import numpy as np
import pandas as pd
import pytest

import symcorr
from symcorr.cli.app import main


@pytest.fixture
def coupons(tmp_path, monkeypatch):
    """Simulated from loss = 30 t^0.6, in coupons.csv of the working folder."""
    rng = np.random.default_rng(0)
    table = pd.DataFrame({"site": np.repeat(list("abcdefgh"), 4), "t": [1.0, 2, 4, 8] * 8})
    table["loss (µm)"] = 30 * table["t"] ** 0.6 * rng.lognormal(0, 0.05, 32)
    monkeypatch.chdir(tmp_path)
    table.to_csv("coupons.csv", index=False)
    return table


@pytest.fixture
def run(coupons, capsys):
    """Gives the exit status, output and errors of a command line, beside coupons.csv."""

    def run(line, *more):
        status = main([*line.split(), *more])
        return status, *capsys.readouterr()

    return run


@pytest.fixture
def saved_law(run):
    assert run("fit coupons.csv --law power --jobs 1 --out law.json")[0] == 0
    return symcorr.load("law.json")
