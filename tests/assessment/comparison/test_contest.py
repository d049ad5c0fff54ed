import numpy as np
import pandas as pd
import pytest
from joblib import parallel_config

import symcorr
from symcorr import DataError, compare
from symcorr.assessment.comparison import contenders

QUICK = {"cv": 3, "n_jobs": 1, "effort": "quick"}


def test_the_simplest_model_that_is_no_worse_is_recommended(result):
    table = result.table
    assert table.loc[["mean", "power", "forest"], "standing"].eq("worse").all()
    assert table["size"][table["standing"] != "worse"].min() == result.best.size
    assert result.recommended in ("formula", "log-linear")
    assert table.at[result.recommended, "physics"] == "agrees on 2 of 2"


def test_a_slightly_lower_error_does_not_outweigh_a_smaller_size(coupons):
    scatter = np.random.default_rng(0).lognormal(0, 0.3, len(coupons))
    table = coupons.assign(loss=coupons["t"] ** 0.6 * np.exp(0.006 * coupons["RH"]) * scatter)
    found = compare(table, models=["log-linear", "power"], inputs=["t", "RH"], **QUICK)
    assert found.table["standing"].head(2).to_dict() == {
        "log-linear": "lowest error",
        "power": "within noise",
    }
    assert found.recommended == "power" and "the simplest model whose" in found.summary()


def test_on_noise_it_is_the_mean(coupons):
    noise = coupons.assign(loss=np.random.default_rng(1).lognormal(3, 0.5, len(coupons)))
    found = compare(noise, models=["log-linear"], **QUICK)
    assert found.recommended == "mean" and "No model is measurably better" in found.summary()


def test_one_failure_does_not_stop_the_rest(coupons, monkeypatch):
    monkeypatch.setenv("KERAS_BACKEND", "absent")
    monkeypatch.setattr(contenders, "fit_forest", lambda *_, **__: 1 / 0)
    found = compare(coupons, models=["log-linear", "forest", "network"], **QUICK)
    assert found.table["standing"].tolist() == ["lowest error", "worse", "failed", "failed"]
    assert "forest: ZeroDivisionError" in found.summary()
    assert "not installed" in found.table.at["network", "note"]
    assert len(found.plot().get_yticks()) == 2


def test_ctrl_c_keeps_the_models_that_finished(coupons, monkeypatch):
    def interrupt(*_, **__):
        raise KeyboardInterrupt

    monkeypatch.setattr(contenders, "fit_forest", interrupt)
    found = compare(coupons, models=["log-linear", "forest", "boosting"], **QUICK)
    assert set(found.models) == {"mean", "log-linear"}
    assert "Cut short before forest, boosting" in found.summary()


def test_a_dask_cluster_gives_the_same_table(result, coupons):
    distributed = pytest.importorskip("distributed")
    size = {"processes": False, "n_workers": 1, "threads_per_worker": 2}
    place = {"protocol": "tcp", "host": "127.0.0.1", "dashboard_address": "127.0.0.1:0"}
    with distributed.Client(**size, **place) as client, parallel_config(backend="dask"):
        found = compare(coupons, models=["log-linear"], cv=3)
        assert client.cluster.workers[0].state.executed_count > 0
    assert found.table["rmse"].equals(result.table["rmse"][found.table.index])


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ({"cv": None}, "cv= must be 2 or more"),
        ({"models": ["forrest"]}, "Did you mean 'forest'"),
        ({"expected": {"rh": "+"}}, "Did you mean 'RH'"),
        ({"effort": "quik"}, "Did you mean 'quick'"),
        ({"folds": 3}, "Unknown keyword 'folds'"),
        ({"data": symcorr.datasets.load_simulated_pitting()}, "Use fit_pitting"),
    ],
)
def test_mistakes_are_refused_before_any_fit(coupons, arguments, message):
    with pytest.raises(DataError, match=message):
        compare(**{"data": coupons} | arguments)


def test_held_out_values_that_are_all_zero_are_refused_with_a_way_out():
    t = np.repeat([1.0, 2, 3, 4], [4, 4, 4, 2])
    rate = np.exp(-t) * np.random.default_rng(0).lognormal(0, 0.1, 14) * (t < 4)
    table = pd.DataFrame({"t": t, "corrosion rate": rate})
    with pytest.raises(DataError, match=r"Every held-out value is zero.*loss='squared'"):
        compare(table, models=["log-linear"], **QUICK)
    assert len(compare(table, models=["log-linear"], loss="squared", **QUICK).models) == 2
