import subprocess
from dataclasses import replace

import numpy as np
import openpyxl
import pandas as pd
import pytest

import symcorr
from symcorr.expression.printing.notations import printable

pytestmark = pytest.mark.filterwarnings("ignore::symcorr.ExtrapolationWarning")

INSIDE = {"=1+1": 0.7, "<script>": 2.9, r"50% \input{x}": 1.1, "T": 2.3, "t": 1.0}
NORSOK = {"T": 60, "fCO2": 1.7616, "pH": 5, "S": 7.785}


def by_label(sheet):
    return {row[0].value: row for row in sheet.iter_rows()}


@pytest.fixture(scope="module")
def recalculated(everything, law, hostile, program, tmp_path_factory):
    """Each case's model, inputs, and the sheet that LibreOffice calculates from formulas alone."""
    office, folder = program("soffice"), tmp_path_factory.mktemp("workbooks")
    kind = hostile[-1]
    cases = {f"level {n}": {kind: level} for n, level in enumerate([*hostile[:4], "N?", "NC"])}
    cases |= {"low": {"t": 0.6}, "outside": {"T": 3.5}, "blank": {"t": None}}
    cases |= {"text": {"T": "2,3"}, "unknown": {kind: "N*"}}
    cases = {name: (everything, INSIDE | {kind: "NC"} | own) for name, own in cases.items()}
    cases["additive"] = (replace(law, loss="squared"), {"t (y)": 0.01, "SO2": 30})
    cases["norsok"] = (symcorr.published_law("norsok_m506"), NORSOK)
    sources = {}
    for name, (model, inputs) in cases.items():
        if model not in sources:
            sources[model] = symcorr.report(model, folder / f"source {name}.xlsx")
        # openpyxl keeps formulas and drops their stored values.
        book = openpyxl.load_workbook(sources[model])
        rows = {label.strip(): row for label, row in by_label(book["Calculator"]).items() if label}
        for column, value in inputs.items():
            cell = rows[printable(column)][2]
            cell.value = value
            cell.data_type = "s" if isinstance(value, str) else cell.data_type
        if model is everything:
            cells = {column: rows[printable(column)][2].coordinate for column in model.inputs}
            book["Calculator"]["J1"] = model.excel(cells).replace("\x07", " ")
        book.save(folder / f"{name}.xlsx")
    profile = f"-env:UserInstallation={(folder / 'profile').as_uri()}"
    command = [office, profile, "--headless", "--convert-to", "xlsx", "--outdir", "out"]
    subprocess.run([*command, *(f"{n}.xlsx" for n in cases)], cwd=folder, check=True, timeout=300)
    books = {n: openpyxl.load_workbook(folder / "out" / f"{n}.xlsx", data_only=True) for n in cases}
    return {name: (*cases[name], books[name]["Calculator"]) for name in cases}


def result(sheet, name):
    ((_, cell),) = sheet.parent.defined_names[name].destinations
    return sheet[cell.replace("$", "")]


@pytest.mark.parametrize("case", [*(f"level {n}" for n in range(6)), "low", "outside", "additive"])
def test_the_calculator_gives_the_prediction_and_its_interval(recalculated, case):
    model, inputs, sheet = recalculated[case]
    row = pd.DataFrame([inputs])
    found = [result(sheet, name).value for name in ("prediction", "lower_limit", "upper_limit")]
    expected = [*model.predict(row), *model.predict_interval(row).iloc[0]]
    np.testing.assert_allclose(found, expected, rtol=1e-9)


@pytest.mark.parametrize("case", [f"level {n}" for n in range(6)])
def test_the_bare_formula_gives_the_prediction(recalculated, case):
    model, inputs, sheet = recalculated[case]
    assert sheet["J1"].value == pytest.approx(model.predict(pd.DataFrame([inputs]))[0], rel=1e-9)


def test_a_very_long_law_is_spread_over_cells(recalculated):
    model, inputs, sheet = recalculated["norsok"]
    found = result(sheet, "prediction").value
    assert found == pytest.approx(model.predict(pd.DataFrame([inputs]))[0], rel=1e-9)
    assert found == pytest.approx(8.886, rel=1e-3)


@pytest.mark.parametrize(
    ("case", "flags"),
    [
        ("low", []),
        ("outside", ["Outside the valid range", "Extrapolated"]),
        ("blank", ["Enter a value", "No result"]),
        ("text", ["Not a number", "No result"]),
        ("unknown", ["Not a known level", "No result"]),
    ],
)
def test_doubtful_inputs_are_flagged(recalculated, case, flags):
    sheet = recalculated[case][2]
    assert [cell.value for cell in sheet["G"] if cell.value not in (None, "OK", "Check")] == flags
    assert (result(sheet, "prediction").value == "Check the inputs") == ("No result" in flags)


def test_stored_values_serve_a_viewer_that_does_not_calculate(law, tmp_path):
    sheet = openpyxl.load_workbook(symcorr.report(law, tmp_path / "a.xlsx"), data_only=True).active
    row = pd.DataFrame([{name: by_label(sheet)[name][2].value for name in law.inputs}])
    assert result(sheet, "prediction").value == pytest.approx(law.predict(row)[0], rel=1e-12)
