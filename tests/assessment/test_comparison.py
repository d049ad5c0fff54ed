import json

import numpy as np
import pandas as pd
import pytest
from joblib import parallel_config
from matplotlib import pyplot

import symcorr
from symcorr import DataError, compare
from symcorr.assessment import contenders

QUICK = {"cv": 3, "n_jobs": 1, "effort": "quick"}


@pytest.fixture(scope="module")
def coupons():
    """SIMULATED losses at 18 sites: a power of time, times an exponential of the wetness."""
    random = np.random.default_rng(0)
    sites = pd.DataFrame({"site": [f"s{n}" for n in range(18)], "RH": random.uniform(50, 95, 18)})
    sites["T"] = random.uniform(5, 25, 18)
    table = sites.merge(pd.DataFrame({"t": [1.0, 2, 4, 8]}), how="cross")
    loss = 2 * table["t"] ** 0.6 * np.exp(0.04 * table["RH"])
    return table.assign(loss=loss * random.lognormal(0, 0.05, len(table)))


@pytest.fixture(scope="module")
def result(coupons):
    kinds = ["log-linear", "laws", "formula", "forest", "boosting"]
    return compare(coupons, models=kinds, **QUICK)


def test_all_models_meet_the_same_held_out_sites(result, coupons):
    assert set(result.models) >= {"mean", "log-linear", "power", "formula", "forest", "boosting"}
    folds = result.models["mean"].validation.table["fold"]
    assert folds.groupby(coupons["site"]).nunique().max() == 1
    for name, model in result.models.items():
        assert model.validation.table["fold"].equals(folds)
        if model.loss == "log":
            assert result.table.at[name, "rmse"] == pytest.approx(model.validation.rmse)


def test_the_simplest_model_that_is_no_worse_is_recommended(result):
    table = result.table
    assert table.loc[["mean", "power", "forest"], "standing"].eq("worse").all()
    assert table["size"][table["standing"] != "worse"].min() == result.best.size
    assert result.recommended in ("formula", "log-linear")
    assert table.at[result.recommended, "physics"] == "agrees on 2 of 2"
    assert result.summary().startswith(f"Recommended: {result.recommended}")
    assert json.loads(json.dumps(result.to_dict()))["recommended"] == result.recommended


def test_on_noise_it_is_the_mean(coupons):
    noise = coupons.assign(loss=np.random.default_rng(1).lognormal(3, 0.5, len(coupons)))
    found = compare(noise, models=["log-linear"], **QUICK)
    assert found.recommended == "mean" and "No model is measurably better" in found.summary()


def test_the_mean_alone_can_be_shown(coupons):
    found = compare(coupons, models=[], **QUICK)
    for kind in ("errors", "bars", "radar", "importance"):
        found.plot(kind).figure.canvas.draw()
    pyplot.close("all")
    assert list(found.table.index) == ["mean"]


def test_a_contradiction_in_the_recommended_model_is_spelt_out(coupons):
    found = compare(coupons, models=["log-linear"], expected={"RH": "-"}, **QUICK)
    assert "it contradicts on RH" in found.summary()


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


def test_every_model_saves(result, coupons, tmp_path):
    for model in result.models.values():
        model.save(tmp_path / "model.json")
        loaded = symcorr.load(tmp_path / "model.json")
        assert np.array_equal(loaded.predict(coupons), model.predict(coupons))
        assert loaded.summary() == model.summary()


def test_plots_show_the_tables_figures(result):
    errors = result.plot()
    drawn = np.concatenate([bars.lines[0].get_xdata() for bars in errors.containers])
    assert sorted(drawn) == pytest.approx(result.table["rmse"].dropna().tolist())
    mae = 100 * result.scores["mae"] / result.scores.at["mean", "mae"]
    heights = [bars[2].get_height() for bars in result.plot("bars").containers]
    assert heights == pytest.approx(mae.drop("mean").tolist())
    assert result.plot("radar").lines[0].get_ydata()[2] == pytest.approx(100 - mae.iloc[0])
    assert len(result.plot("importance").containers) == len(result.models) - 1
    pyplot.close("all")


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ({"cv": None}, "cv must be 2 or more"),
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
