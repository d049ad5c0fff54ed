import json
import pickle
from functools import partial

import numpy as np
import pandas as pd
import pytest
from sklearn.metrics import roc_auc_score

import symcorr
from symcorr import DataError, ExtrapolationWarning
from symcorr.models.saving import checksum
from symcorr.table.simulated_pitting import simulate_pitting


@pytest.fixture(scope="module", autouse=True)
def small_forests():
    with pytest.MonkeyPatch.context() as patch:
        smaller = partial(symcorr.PittingClassifier, n_estimators=60)
        patch.setattr("symcorr.models.pitting.model.PittingClassifier", smaller)
        yield


@pytest.fixture(scope="module")
def tests():
    return simulate_pitting()


@pytest.fixture(scope="module")
def model(tests):
    return symcorr.fit_pitting(tests, recall=0.9, cv=3, n_jobs=1)


def hot_pits(sound="no", pitted="yes", rows=24, above=50):
    temperature = np.linspace(20, 80, rows)
    return pd.DataFrame(
        {
            "T": temperature,
            "pitting": pd.Series(temperature > above).map({False: sound, True: pitted}),
        }
    )


def test_the_target_is_found_by_its_labels_and_nothing_gives_it_away():
    table = hot_pits("Not pitted", "Pitted").rename(columns={"pitting": "Finding"})
    count = (table["T"] - 50).clip(lower=0)
    table = table.assign(
        **{"number of pits": count, "pit depth (µm)": count, "Pit density": count.mask(count == 0)}
    )
    model = symcorr.fit_pitting(table, cv=None)
    assert (model.target, list(model.offered), model.record.rows) == ("Finding", ["T"], 24)
    assert "Left out 'number of pits': would give 'Finding' away." in model.notes


def test_the_summary_gives_the_scores_the_label_and_the_descriptors(model):
    text = " ".join(model.summary().split())
    scores = model.validation
    assert f"AUC {scores.auc:.2f} ± {scores.spread['auc']:.2f}" in text
    assert "Always 'no': F1 0.00" in text
    assert "'yes' means that it pitted: 45 of 100 rows" in text
    assert "Added in-situ pH" in text
    assert "set to catch 90 % of pitting" in text
    assert scores.recurrence["in-situ pH"] == 3
    assert json.loads(json.dumps(model.to_dict()))["validation"]["auc"] == scores.auc


@pytest.mark.filterwarnings("ignore::symcorr.ExtrapolationWarning")
def test_the_stated_scores_hold_on_new_tests(model):
    new = simulate_pitting(rows=600, random_state=9)
    pitted = new.pop("pitting") == "yes"
    assert roc_auc_score(pitted, model.predict_proba(new)[:, 1]) == pytest.approx(
        model.validation.auc, abs=0.07
    )
    assert np.mean(model.predict(new[pitted]) == "yes") > 0.85


def test_saving_keeps_predictions_and_no_rows(model, tests, tmp_path):
    model.save(tmp_path / "pits.json")
    for copy in (pickle.loads(pickle.dumps(model)), loaded := symcorr.load(tmp_path / "pits.json")):
        assert np.array_equal(copy.predict_proba(tests.iloc[:, ::-1]), model.predict_proba(tests))
        assert copy.summary() == model.summary()
    assert loaded.tests is None


@pytest.mark.parametrize(
    ("damage", "message"),
    [
        (lambda m: m["forest"]["trees"][3].__setitem__(1, m["forest"]["trees"][3][2]), "parent"),
        (lambda m: m["forest"]["features"].pop(), "an input that the model does not have"),
        (lambda m: m["forest"]["features"].append(["Zn", None]), "reads 'Zn'"),
        (lambda m: m.update(threshold=7), "threshold must lie"),
    ],
)
def test_a_damaged_forest_is_refused_on_loading(model, tmp_path, damage, message):
    path = tmp_path / "pits.json"
    model.save(path)
    document = json.loads(path.read_text(encoding="ascii"))
    damage(document["model"])
    path.write_text(json.dumps(document | {"checksum": checksum(document["model"])}), "ascii")
    with pytest.raises(DataError, match=f"damaged.*{message}"):
        symcorr.load(path)


@pytest.mark.parametrize(
    ("sound", "pitted", "pits"),
    [(0, 1, None), (False, True, None), ("Sound", "PITTED", None), ("B", "A", "a")],
)
def test_predictions_are_the_users_own_labels(sound, pitted, pits, tmp_path):
    symcorr.fit_pitting(hot_pits(sound, pitted), pits=pits, cv=None).save(tmp_path / "m.json")
    model, new = symcorr.load(tmp_path / "m.json"), pd.DataFrame({"T": [25, 75]})
    assert list(map(repr, model.predict(new).tolist())) == [repr(sound), repr(pitted)]
    assert model.predict_proba(new)[:, 1] == pytest.approx([0, 1], abs=0.05)


def test_an_untidy_table_is_understood():
    table = hot_pits().assign(**{"corrosion rate": np.arange(24.0)})
    table.loc[[20, 21], "pitting"] = ["YES", None]
    table.loc[0, "T"] = np.nan
    model = symcorr.fit_pitting(table, cv=None)
    assert (model.classes, model.inputs, model.record.rows) == (("no", "yes"), ["T"], 22)
    with pytest.warns(ExtrapolationWarning, match="'T' is outside"):
        model.predict(pd.DataFrame({"T": [150]}))


@pytest.mark.parametrize("undefined", [np.inf, np.nan, "#DIV/0!"])
def test_a_ratio_column_undefined_without_h2s_costs_no_rows(undefined):
    table = hot_pits().assign(CO2=np.arange(1.0, 25), H2S=[0, 0.5] * 12)
    table["CO₂/H₂S"] = (table.CO2 / table.H2S).astype(object).mask(table.H2S == 0, undefined)
    model = symcorr.fit_pitting(table, cv=None, threshold=np.float64(0.4))
    assert model.record.rows == 24
    assert model.domain["CO2/H2S"] == (4, 1e6)
    assert "threshold=0.4," in model.record.call


def test_selection_and_descriptors_can_be_switched_off(tests):
    model = symcorr.fit_pitting(tests, select=False, descriptors=False, cv=None)
    assert list(model.used) == tests.columns.drop("pitting").tolist()
    assert "select=False, descriptors=False" in model.record.call


def test_sites_are_held_out_whole_so_that_memorising_them_earns_nothing():
    random = np.random.default_rng(0)
    sites = pd.DataFrame(random.random((30, 2)), columns=["a", "b"])
    sites = sites.assign(site=[f"S{k}" for k in range(30)], pitting=random.permutation(30) % 2)
    model = symcorr.fit_pitting(sites.loc[sites.index.repeat(4)], cv=2, n_jobs=1)
    assert (model.validation.table.groupby("site")["fold"].nunique() == 1).all()
    assert model.verdict.startswith("Not shown to beat guessing: at new sites")


def test_a_rare_class_is_in_every_fold():
    model = symcorr.fit_pitting(hot_pits(above=73), n_jobs=1)
    assert model.validation.table.groupby("fold")["measured"].sum().tolist() == [1, 1, 1]
    assert "'yes' occurs in only 3 rows, so the held-out scores (3 folds) are rough." in model.notes


@pytest.mark.parametrize(
    ("table", "keywords", "message"),
    [
        (hot_pits(above=76), {}, "'yes' occurs in only 2 rows, and validation needs 3"),
        (hot_pits("A", "B"), {}, "Which label of 'pitting' means that it pitted, 'A' or 'B'"),
        (hot_pits(), {"target": "T"}, "'T' must hold two labels.*fit_forest"),
        (hot_pits(), {"recall": 90}, "recall must lie between 0 and 1"),
        (hot_pits(), {"threshold": "low"}, "threshold must lie between 0 and 1"),
        (hot_pits(), {"recall": 0.9, "threshold": 0.3}, "not both"),
        (hot_pits(), {"recall": 0.9, "cv": None}, "needs cv"),
        (hot_pits(), {"loss": "log"}, "not for pitting"),
    ],
)
def test_mistakes_are_explained(table, keywords, message):
    with pytest.raises(DataError, match=message):
        symcorr.fit_pitting(table, **keywords)


def test_on_real_alloys_random_rows_flatter_and_the_default_does_not(real_data):
    table = pd.read_csv(real_data / "pitting_potential.csv")
    table["pitting"] = table.pop("Epit") < 300
    by_reference = symcorr.fit_pitting(table, cv=2, n_jobs=1)
    by_row = symcorr.fit_pitting(table, groups=None, cv=2, n_jobs=1)
    assert by_reference.validation.sites == table["reference"].nunique()
    assert "PREN" in by_reference.importance
    assert by_row.validation.auc > by_reference.validation.auc + 0.15
