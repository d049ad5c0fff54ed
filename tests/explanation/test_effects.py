import numpy as np
import pandas as pd
import pytest

from symcorr import explain


def test_curves_of_an_additive_model_are_its_terms(digs):
    offsets = {"bare": 2.0, "tar": 0.5, "epoxy": 0.0}
    found = explain(lambda d: np.sqrt(d["t"]) + d["coating"].map(offsets), digs, "effects")
    age = found.curves["t"]
    assert age.to_numpy() == pytest.approx(np.sqrt(age.index) - np.sqrt(digs["t"]).mean(), abs=5e-3)
    centre = digs["coating"].map(offsets).mean()
    assert (found.curves["coating"] + centre).to_dict() == pytest.approx(offsets)
    assert found.importance["pH"] == 0


def test_effects_are_not_misled_by_a_correlated_input(uniform):
    table = uniform("ab", rows=200).assign(b=lambda d: d["a"] + 0.05 * d["b"])

    def model(a, b):
        return a + np.where(np.abs(a - b) > 0.3, 100, 0)  # Wild only where there are no data.

    found = explain(model, table, "effects")
    assert np.ptp(found.curves["a"]) == pytest.approx(np.ptp(table["a"]))
    assert found.importance["b"] == 0


def test_directions(uniform):
    def model(up, down, hump, idle, x, y):
        return up**3 - np.sqrt(down) - (hump - 0.5) ** 2 + 0 * idle + (x - 0.5) * (y + 1)

    table = uniform(["up", "down", "hump", "idle", "x", "y"])
    wanted = {"up": "+", "down": "-", "hump": "mixed", "idle": "flat", "x": "+", "y": "mixed"}
    assert explain(model, table, "effects").direction.to_dict() == wanted


def test_a_formula_has_exact_slopes_and_elasticities(digs, equation):
    model = equation("2 * t^0.7 * exp(-0.3*pH)", digs, "dmax")
    found = explain(model, digs, "effects")
    assert found.slopes["pH"].to_numpy() == pytest.approx(-0.3 * model.predict(digs), rel=1e-12)
    assert found.elasticities["t"].to_numpy() == pytest.approx(0.7, rel=1e-12)
    assert found.elasticities["pH"].isna().all()
    assert explain(lambda t, pH: t * pH, digs, "effects").slopes is None


@pytest.mark.parametrize(("against", "direction"), [(14, "+"), (16, "mixed"), (86, "-")])
def test_a_direction_needs_85_percent_of_the_movement(against, direction):
    table = pd.DataFrame({"flag": np.arange(100) % 2, "row": np.arange(100)})
    found = explain(lambda flag, row: np.where(row < against, -flag, flag), table, "effects")
    assert found.direction["flag"] == direction
