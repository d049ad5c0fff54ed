import numpy as np
import pytest

import symcorr
from symcorr import DataError, compare


def test_all_models_meet_the_same_held_out_sites(result, coupons):
    assert set(result.models) >= {"mean", "log-linear", "power", "formula", "forest", "boosting"}
    folds = result.models["mean"].validation.table["fold"]
    assert folds.groupby(coupons["site"]).nunique().max() == 1
    for name, model in result.models.items():
        assert model.validation.table["fold"].equals(folds)
        if model.loss == "log":
            assert result.table.at[name, "rmse"] == pytest.approx(model.validation.rmse)


def test_every_model_saves(result, coupons, tmp_path):
    for model in result.models.values():
        model.save(tmp_path / "model.json")
        loaded = symcorr.load(tmp_path / "model.json")
        assert np.array_equal(loaded.predict(coupons), model.predict(coupons))
        assert loaded.summary() == model.summary()


def test_laws_alone_need_a_law_that_suits(coupons):
    table = coupons.rename(columns={"t": "a", "loss": "b"})
    with pytest.raises(DataError, match="No catalogue law suits these columns"):
        compare(table, "b", models="laws")


def test_a_law_that_is_named_is_fitted_or_says_why_not(coupons):
    table = compare(coupons, models=["power", "de_waard_1995"], cv=3, n_jobs=1).table
    assert list(table.index) == ["power", "mean", "de_waard_1995"]
    assert table.at["de_waard_1995", "standing"] == "failed"
    assert "CO2" in table.at["de_waard_1995", "note"]
