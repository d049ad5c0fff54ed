import copy
import pickle
import subprocess
import warnings
from dataclasses import replace
from itertools import pairwise

import numpy as np
import pandas as pd
import pytest
import sympy
from matplotlib.figure import Figure
from scipy import stats

from symcorr import DataError, Equation, ExtrapolationWarning
from symcorr.expression.printing.code import to_python
from symcorr.expression.printing.symbolic import to_sympy
from symcorr.expression.tree import Constant, Lookup, Variable
from symcorr.models.equation import Candidate
from symcorr.models.plots import plain_ticks
from symcorr.models.validation import Validation, score
from symcorr.table.columns import describe

CL, E, COAT = "Cl (mg/L)", "E", "<b>coat</b> $"


@pytest.fixture
def table():
    rng = np.random.default_rng(0)
    table = pd.DataFrame({CL: rng.uniform(1, 300, 60), E: rng.uniform(-1, 1, 60)})
    table[COAT] = rng.choice(["bare", "epoxy"], 60)
    truth = np.where(table[COAT] == "bare", 2.0, 0.5) * table[CL] ** 0.4321 * np.exp(table[E] / 3)
    return table.assign(rate=truth * rng.lognormal(0, 0.2, 60), truth=truth)


@pytest.fixture
def law(table):
    columns = describe(table)
    coating = Lookup(COAT, ("bare", "epoxy"), (2.0, 0.5))
    formula = coating * Variable(CL) ** Constant(0.4321) * np.exp(Variable(E) * Constant(1 / 3))
    return Equation(
        formula=formula,
        target_column=columns["rate"],
        offered={name: columns[name] for name in (CL, E, COAT)},
        domain={CL: (0.0, 300.0), E: (-1.0, 1.0)},
        stderr=np.array([0.1, 0.05, 0.01, np.nan]),
        freedom=8,
        alternatives=(Candidate(formula, 0.2), Candidate(Constant(0.1) * Variable(CL), 0.7)),
    )


def validated(law, measured, predicted, loss):
    rows = np.arange(len(measured))
    held = pd.DataFrame({"measured": measured, "predicted": predicted, "site": rows})
    held = held.assign(fold=rows % 5, baseline=np.median(measured))
    counts = {"folds": 5, "rows": len(rows), "sites": len(rows), "recurrence": {CL: 5, E: 2}}
    scores = score(Validation(scheme="rows", table=held, **counts), loss)
    return replace(law, validation=scores, loss=loss)


@pytest.fixture
def checked(law, table):
    return validated(law, table["rate"], table["truth"], "log")


def test_columns_are_matched_by_name(law, table):
    assert law.predict(table.iloc[:, ::-1]) == pytest.approx(table["truth"], rel=1e-12)
    with pytest.raises(DataError, match="lacks 'E'"):
        law.predict(table.drop(columns=E))
    with pytest.raises(DataError, match=r"Give a DataFrame.*needs: Cl"):
        law.predict(table.to_numpy())


def test_python_and_sympy_reproduce_predict(law, table):
    namespace = {}
    exec(law.python(), namespace)
    assert namespace["predict"](table) == pytest.approx(law.predict(table), rel=1e-9)
    plain = law.front["equation"][1]
    function = sympy.lambdify(list(plain.symbols.values()), plain.sympy())
    assert function(table[CL]).to_numpy() == pytest.approx(plain.predict(table), rel=1e-9)


def test_the_latex_compiles(law, program, tmp_path):
    source = rf"\documentclass{{article}}\usepackage{{amsmath}}\begin{{document}}\[{law.latex()}\]"
    (tmp_path / "law.tex").write_text(source + r"\end{document}", encoding="utf-8")
    command = [program("pdflatex"), "-halt-on-error", "-interaction=batchmode", "law.tex"]
    assert subprocess.run(command, cwd=tmp_path, capture_output=True).returncode == 0


def test_excel_reads_the_cells_given(law):
    plain = law.front["equation"][1]
    assert (plain.excel(), plain.excel({CL: "F7"})) == ("=0.1*A2", "=0.1*F7")
    with pytest.raises(DataError, match="it lacks E"):
        law.excel({CL: "F7"})


def test_constants_are_named_and_have_students_limits(law):
    assert list(law.constants.index) == ["k1[bare]", "k1[epoxy]", "c1", "c2"]
    limits = law.constants.loc["c1", ["lower", "upper"]].tolist()
    assert limits == pytest.approx(stats.t.interval(0.95, 8, 0.4321, 0.01))


def test_only_the_chosen_formula_of_the_front_has_intervals(checked, table):
    chosen, other = checked.front["equation"]
    assert (chosen is checked, other.inputs) == (True, [CL])
    with pytest.raises(DataError, match=r"not validated.*cv=5"):
        other.predict_interval(table)


def test_extrapolation_names_the_column_and_the_rows(checked, table):
    with warnings.catch_warnings(action="error"):
        checked.predict(table.assign(**{CL: 0.0}))
    table.loc[4, E] = 1.5
    for predict in (checked.predict, checked.predict_interval, checked.predict_upper):
        with pytest.warns(ExtrapolationWarning, match=r"'E' is outside.*−1 to 1, in row 4") as seen:
            predict(table)
        assert [warning.filename for warning in seen] == [__file__]
    assert checked.outside(table)[3:6] == ["", "E", ""]


@pytest.mark.filterwarnings("ignore::symcorr.ExtrapolationWarning")
def test_an_undefined_prediction_is_an_error(law, table):
    table.loc[2, CL] = -5.0
    with pytest.raises(DataError, match="no finite value in row 2"):
        law.predict(table)


def test_a_log_fit_has_a_ratio_interval_on_the_index_given(checked, table):
    table.index += 100
    limits = checked.predict_interval(table, level=0.8)
    factor = np.exp(0.2 * stats.norm.ppf(0.9))
    assert (limits["upper"] / table["truth"]).to_numpy() == pytest.approx(factor, rel=0.06)
    assert (table["truth"] / limits["lower"]).to_numpy() == pytest.approx(factor, rel=0.06)
    assert all(checked.predict_upper(table, 0.9) >= limits["upper"])


def test_a_rate_has_no_negative_limit_but_a_potential_may(law, table):
    wide = validated(law, table["rate"], table["truth"] + 10, "squared")
    assert wide.predict_interval(table)["lower"].min() == 0
    potential = describe(table.rename(columns={"rate": "Epit"}))["Epit"]
    assert replace(wide, target_column=potential).predict_interval(table)["lower"].min() < 0


def test_the_first_line_says_how_far_to_trust_it(law, checked, table):
    assert law.verdict.startswith("Not validated")
    assert replace(law, cut_short=True).verdict.startswith("Cut short")
    assert "9 values in 10 are within ×/÷ 1.39" in checked.summary().splitlines()[0]
    useless = validated(law, table["rate"], table["truth"].to_numpy()[::-1], "log")
    assert useless.summary().startswith("No better than the mean")
    constant = replace(checked, formula=Constant(3.0), stderr=None)
    assert constant.summary().startswith("No input explains rate")
    assert constant.predict(table).tolist() == [3.0] * 60


def test_the_summary_gives_levels_recurrence_and_the_other_formulas(checked):
    text = checked.summary()
    assert "k1: 2 for bare, 0.5 for epoxy" in text
    assert f"{CL} in 5 of 5 folds; E in 2; {COAT} in 0" in text
    assert "0.700  0.1 Cl" in text
    assert "E −3 to 1 (data −0." in replace(checked, domain={E: (-3.0, 1.0)}).summary()


def test_the_users_text_stays_text(checked):
    hostile = replace(checked, notes=("\x1b[2J<script>",))
    assert "\x1b" not in hostile.summary()
    assert "&lt;script&gt;" in hostile._repr_html_()
    assert "<b>coat" not in hostile._repr_html_()


@pytest.mark.parametrize("duplicate", [copy.deepcopy, lambda x: pickle.loads(pickle.dumps(x))])
def test_a_copy_predicts_the_same(checked, table, duplicate):
    assert duplicate(checked).predict_interval(table).equals(checked.predict_interval(table))


def test_the_parity_plot_shows_the_held_out_pairs_and_r(checked, table):
    column = replace(checked.target_column, name=r"$\nonsense$")
    ax = replace(checked, target_column=column).plot(ax=Figure().subplots())
    ax.figure.draw_without_rendering()
    drawn = np.asarray(ax.collections[0].get_offsets())
    assert drawn == pytest.approx(table.sort_values("truth")[["truth", "rate"]].to_numpy())
    assert f"{stats.pearsonr(np.log(table.rate), np.log(table.truth))[0]:.2f}" in ax.get_title()


def test_the_other_plots(law, checked, table):
    residuals = checked.plot("residuals", Figure().subplots()).collections[0].get_offsets()
    assert sorted(residuals[:, 1]) == pytest.approx(sorted(table["rate"] / table["truth"]))
    front = checked.plot("front", Figure().subplots())
    assert front.lines[0].get_xydata().tolist() == [[3, 0.7], [law.size, 0.2]]
    with pytest.raises(DataError, match="Did you mean 'residuals'"):
        checked.plot("residual")
    with pytest.raises(DataError, match="not fitted to data"):
        law.plot(ax=Figure().subplots())


@pytest.mark.parametrize(
    ("levels", "cells"),
    [
        (("304", "316"), [304.0, 316.0]),
        (("False", "True"), [False, True]),
        (("1.0", "x"), ["1.0", "x "]),
    ],
)
def test_exports_take_a_category_as_the_table_holds_it(levels, cells):
    formula, table = Lookup("grade", levels, (2.0, 3.0)), pd.DataFrame({"grade": cells})
    exec(to_python(formula), exported := {})
    assert exported["predict"](table).tolist() == [2, 3]
    assert sympy.lambdify("grade", to_sympy(formula))(table["grade"]).tolist() == [2, 3]


def test_the_labels_of_a_narrow_log_axis_do_not_collide():
    figure = Figure(figsize=(5.6, 4.6))
    ax = figure.subplots()
    for high in (130, 260, 395):
        ax.set(xscale="log", xlim=(40, high))
        plain_ticks(ax.xaxis)
        figure.draw_without_rendering()
        labels = [each for each in ax.get_xticklabels() if 40 <= each.get_position()[0] <= high]
        boxes = [label.get_window_extent().padded(2) for label in labels]
        assert len(boxes) >= 3
        assert not any(a.overlaps(b) for a, b in pairwise(boxes))
