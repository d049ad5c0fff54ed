import json
from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from matplotlib.figure import Figure

import symcorr
from symcorr.expression.parser import parse
from symcorr.models.distilled import DistilledEquation
from symcorr.models.equation import Alternative
from symcorr.models.validation import Points
from symcorr.table.columns import Column

BY_MODEL, BY_FORMULA = np.array([2.2, 3.8, 6.3]), np.array([2.0, 4.0, 6.0])
ROWS = pd.DataFrame({"t": [1.0, 4.0, 9.0]})


@pytest.fixture(scope="module")
def law():
    formula = parse("2 * sqrt(t)")
    return DistilledEquation(
        formula=formula,
        target_column=Column("loss", unit="µm"),
        offered={"t": Column("t", low=1, high=9)},
        domain={"t": (1, 9)},
        loss="log",
        alternatives=(Alternative(formula, 0.07), Alternative(parse("1 + t"), 0.3)),
        fitted=Points.of(BY_MODEL, BY_FORMULA, "log"),
        fidelity=0.9721,
        deviation=np.log(1.15),
    )


@pytest.mark.parametrize(
    ("fidelity", "grade"),
    [(1, "Close"), (0.95, "Close"), (0.949, "Fair"), (0.8, "Fair"), (0.799, "Poor"), (-9, "Poor")],
)
def test_the_grade_follows_the_fidelity(law, fidelity, grade):
    assert replace(law, fidelity=fidelity).verdict.startswith(f"{grade} imitation:")


def test_the_verdict_is_on_the_scale_of_the_fit(law):
    assert "within ×/÷ 1.15 of the model's (R² of logs = 0.972)" in law.verdict
    plain = replace(law, loss="squared", deviation=35, cut_short=True).verdict
    assert "within ± 35 µm of the model's (R² = 0.972)" in plain and "cut short" in plain


def test_it_claims_no_error_against_measurements(law):
    assert "error against measurements is unknown" in " ".join(law.summary().split())
    with pytest.raises(symcorr.DataError, match="no intervals"):
        law.predict_interval(ROWS)


def test_the_plot_sets_the_model_against_the_formula(law):
    ax = law.plot(ax=Figure().add_subplot())
    assert ax.get_xlabel() == "loss (µm) by the formula"
    assert ax.get_ylabel() == "loss (µm) by the model"
    np.testing.assert_allclose(ax.collections[0].get_offsets().T, [BY_FORMULA, BY_MODEL])


def test_the_fidelity_belongs_to_the_chosen_formula_alone(law):
    chosen, other = law.front["equation"]
    assert chosen is law and type(other) is symcorr.Equation and other.fitted is None
    assert other.predict(ROWS).tolist() == [2, 5, 10]
    with pytest.warns(symcorr.ExtrapolationWarning):
        other.predict(ROWS + 1)


def test_it_is_saved_and_exported_with_its_fidelity(law, tmp_path):
    law.save(tmp_path / "law.json")
    loaded = symcorr.load(tmp_path / "law.json")
    assert loaded.summary() == law.summary()
    exported = json.loads(json.dumps(loaded.to_dict()))
    assert [exported[name] for name in ("model", "fidelity", "deviation")] == [
        "distilled",
        0.9721,
        np.log(1.15),
    ]
