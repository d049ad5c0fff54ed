import math

import numpy as np
import pytest
from sklearn.compose import make_column_transformer
from sklearn.linear_model import LinearRegression, LogisticRegression
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import OneHotEncoder
from sklearn.svm import SVC

from symcorr import DataError, explain


def test_an_estimator_takes_its_own_columns_from_a_wider_table(digs):
    model = LinearRegression().fit(digs[["pH", "t"]], digs["dmax"])
    wider = digs.assign(remark=None)[["remark", *digs.columns[::-1]]]
    for each in (model, model.predict):
        found = explain(each, wider, "lime", samples=40, max_rows=3)
        assert found.slopes.iloc[0].to_dict() == pytest.approx(
            {"pH": model.coef_[0], "t": model.coef_[1]}
        )
        assert found.target.name == "dmax"


def test_inputs_name_the_columns_of_a_model_of_arrays(digs):
    model = LinearRegression().fit(digs[["pH", "t"]].to_numpy(), digs["dmax"])
    with pytest.raises(DataError, match=r"cannot predict from the columns 't', 'pH'.*inputs="):
        explain(model, digs)
    found = explain(model, digs, "effects", inputs=["pH", "t"])
    assert found.direction.to_dict() == {"t": "+", "pH": "-"}
    assert "was given pH, t, in that order" in found.summary()
    assert explain(model, digs[["pH", "t"]].to_numpy(), "effects").direction["x0"] == "-"


@pytest.mark.parametrize(
    "levels", [["20", "45"], [True, False], [1, 2], ["a ", "a"]], ids=lambda levels: repr(levels)
)
def test_categories_reach_a_pipeline_as_the_user_has_them(digs, levels):
    table = digs[["t"]].assign(kind=np.resize(levels, 60))
    y = table["t"] + 5 * (table["kind"] == levels[0])
    encode = make_column_transformer((OneHotEncoder(), ["kind"]), remainder="passthrough")
    model = make_pipeline(encode, LinearRegression()).fit(table, y)
    assert explain(model, table, max_rows=4).importance["kind"] == pytest.approx(2.5)
    assert explain(model, table.head(2), "lime").importance["kind"] == pytest.approx(2.5)


def test_a_function_of_single_numbers_needs_no_arrays(digs):
    found = explain(lambda t, pH: math.log(t) + (1 if pH < 6 else 0), digs, max_rows=5)
    assert found.direction.to_dict() == {"t": "+", "pH": "-"}
    rows = found.data
    assert found.prediction.values == pytest.approx(np.log(rows["t"]) + (rows["pH"] < 6))
    assert explain(lambda t: math.exp(-t), digs, "effects").direction["t"] == "-"


def test_one_row_may_be_a_series(digs):
    found = explain(lambda t, pH: 2 * t - pH, digs.iloc[3], background=digs)
    assert list(found.data.index) == [digs.index[3]]
    assert found.prediction.iloc[0] == pytest.approx(2 * digs["t"].iloc[3] - digs["pH"].iloc[3])


def test_an_input_that_never_varies_is_not_said_to_be_idle(digs):
    found = explain(lambda t, pH: t / pH, digs.assign(t=10.0), "effects")
    assert "No effect can show for what is the same in every row: t." in found.notes


def test_a_classifier_is_explained_by_the_probability_of_pitting(digs):
    labels = np.where(digs["dmax"] > 2, "pitted", "sound")
    model = LogisticRegression().fit(digs[["t", "pH"]], labels)
    found = explain(model, digs.assign(result=labels), "permutation", "result")
    assert found.prediction.values == pytest.approx(model.predict_proba(digs[["t", "pH"]])[:, 0])
    assert found.target.name == "P(result = pitted)" and found.importance["t"] > 0.1


def test_a_function_may_read_a_column_that_looks_like_a_target(digs):
    assert explain(lambda d: 10 - d["dmax"], digs, "effects").direction["dmax"] == "-"
    assert list(explain(lambda t: t**0.5, digs, "effects").importance.index) == ["t"]


def test_models_that_give_no_one_number_are_refused(digs):
    X = digs[["t", "pH"]]
    for model in (SVC().fit(X, X["t"] > 20), LogisticRegression().fit(X / 9, digs["coating"])):
        with pytest.raises(DataError, match="two classes and predict_proba"):
            explain(model, digs)
    with pytest.raises(DataError, match=r"one number a row, but gave the shape \(8, 2\)"):
        explain(LinearRegression().fit(X, X), digs)
    with pytest.raises(DataError, match="NotFittedError"):
        explain(LinearRegression(), X)
