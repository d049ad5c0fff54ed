import numpy as np
import pytest
from sklearn.linear_model import LinearRegression

import symcorr
from symcorr import explain


def test_one_row_may_be_a_series(digs):
    found = explain(lambda t, pH: 2 * t - pH, digs.iloc[3], background=digs)
    assert list(found.data.index) == [digs.index[3]]
    assert found.prediction.iloc[0] == pytest.approx(2 * digs["t"].iloc[3] - digs["pH"].iloc[3])


def test_one_row_may_be_a_vector(digs):
    X = digs[["t", "pH"]].to_numpy()
    model = LinearRegression().fit(X, digs["dmax"])
    found = explain(model, X[3], background=X)
    assert found.contributions.to_numpy()[0] == pytest.approx(model.coef_ * (X[3] - X.mean(axis=0)))


def test_points_without_a_table_are_centred_on_the_typical_values(digs):
    model = symcorr.fit_law(digs, "A * t^n * cc^b", cv=None, n_jobs=1)
    points = explain(model, method="effects").data
    assert (points["cc"] < digs["cc"].median()).mean() == 0.5
    assert np.ptp(points["t"]) == pytest.approx(np.ptp(digs["t"]), rel=0.02)


def test_the_fitted_table_loses_the_rows_that_the_fit_lost_and_no_other_does():
    table = symcorr.datasets.load_simulated_steel()
    table["t (y)"] = table["t (y)"].mask(table.index == 3)
    law = symcorr.fit_law(table, "power", cv=None)
    why = symcorr.explain(law, table, "effects")
    assert why.data.index.equals(table.index.drop(3))
    assert "As in the fit, gaps in 't (y)' cost row 3 (by index)." in why.notes
    with pytest.raises(symcorr.DataError, match="empty in row 3"):
        symcorr.explain(law, table.head(20), "effects")
