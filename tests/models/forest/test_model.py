import numpy as np
import pandas as pd
import pytest

import symcorr


def coupons(rows, seed):
    random = np.random.default_rng(seed)
    table = pd.DataFrame(
        {
            "T": random.uniform(0, 30, rows),
            "SO2": random.uniform(1, 100, rows),
            "finish": random.choice(["bare", "primed"], rows),
        }
    )
    typical = np.exp(0.06 * table["T"]) * table.SO2**0.5 * np.where(table.finish == "bare", 2, 1)
    return table.assign(rate=typical * random.lognormal(0, 0.2, rows))


@pytest.fixture(scope="module")
def model():
    return symcorr.fit_forest(coupons(200, 0), n_jobs=1)


@pytest.mark.filterwarnings("ignore::symcorr.ExtrapolationWarning")
def test_the_stated_error_and_interval_hold_on_new_rows(model):
    new = coupons(2000, 1)
    limits = model.predict_interval(new)
    assert model.loss == "log"
    assert 0.85 < new.rate.between(limits.lower, limits.upper).mean() < 0.96
    error = np.log(new.rate / model.predict(new)).std()
    assert error == pytest.approx(model.validation.rmse, rel=0.2)
    assert error < 0.3


def test_a_saved_forest_predicts_the_same(model, tmp_path):
    model.save(tmp_path / "forest.json")
    loaded, rows = symcorr.load(tmp_path / "forest.json"), coupons(200, 0)
    assert loaded.predict_interval(rows).equals(model.predict_interval(rows))
    assert "random forest of 200 trees for ln(rate)" in loaded.summary()


def test_a_level_seen_in_one_row_does_not_stop_its_fold():
    table = coupons(30, 2)
    table.loc[0, "finish"] = "galvanised"
    assert symcorr.fit_forest(table, cv=2, n_jobs=1).validation.rows == 30
