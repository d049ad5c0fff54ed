import numpy as np
import pandas as pd
import pytest

from symcorr.models.linear import fit_linear, fit_mean
from symcorr.models.options import Options
from symcorr.table.problem import understand


@pytest.fixture
def table():
    random = np.random.default_rng(0)
    columns = {"t": random.uniform(1, 20, 40), "Cl": random.uniform(0, 1e-9, 40)}
    return pd.DataFrame(columns | {"steel": random.choice(["mild", "weathering"], 40)})


def test_a_log_linear_law_is_found_exactly(table):
    loss = 30 * table["t"] ** 0.6 * np.exp(1e9 * table["Cl"] - 0.4 * (table["steel"] == "mild"))
    model = fit_linear(understand(table.assign(loss=loss)), Options(n_jobs=1))
    assert model.predict(table) == pytest.approx(loss.to_numpy(), rel=1e-9)
    assert model.validation.rmse < 1e-9


def test_a_potential_is_not_logged(table):
    potential = 900 - 2e11 * table["Cl"] - 3 * table["t"]
    model = fit_linear(understand(table.assign(Epit=potential)), Options(cv=None))
    assert model.loss == "squared"
    assert model.predict(table) == pytest.approx(potential.to_numpy())


def test_the_mean_is_the_baseline_of_every_validation(table):
    model = fit_mean(understand(table.assign(loss=np.exp(table["t"] / 4))), Options(n_jobs=1))
    assert model.inputs == []
    assert model.validation.rmse == pytest.approx(model.validation.baseline_rmse)
