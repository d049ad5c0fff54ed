import csv
import io
import json
import os
import subprocess
import sys

import numpy as np
import openpyxl
import pandas as pd
import pytest

import symcorr
from symcorr.cli.app import main


@pytest.fixture(autouse=True)
def coupons(tmp_path, monkeypatch):
    """Simulated from loss = 30 t^0.6, in coupons.csv of the working folder."""
    rng = np.random.default_rng(0)
    table = pd.DataFrame({"site": np.repeat(list("abcdefgh"), 4), "t": [1.0, 2, 4, 8] * 8})
    table["loss (µm)"] = 30 * table["t"] ** 0.6 * rng.lognormal(0, 0.05, 32)
    monkeypatch.chdir(tmp_path)
    table.to_csv("coupons.csv", index=False)
    return table


@pytest.fixture
def run(capsys):
    def run(line, *more):
        status = main([*line.split(), *more])
        return status, *capsys.readouterr()

    return run


@pytest.fixture
def model(run):
    assert run("fit coupons.csv --law power --jobs 1 --out law.json")[0] == 0
    return symcorr.load("law.json")


def test_json_is_standard_and_alone_on_standard_output(run):
    status, out, err = run("fit coupons.csv --law power --fixed n=0.6 --jobs 1 --json --out m.json")
    result = json.loads(out, parse_constant=pytest.fail)
    assert (status, err) == (0, "Saved the model to m.json.\n")
    assert result["constants"]["A"]["value"] == pytest.approx(30, rel=0.03)
    assert result["validation"]["sites"] == 8


def test_the_recorded_call_repeats_the_fit(run, coupons):
    with pd.ExcelWriter("book.xlsx") as book:
        coupons[:20].to_excel(book, sheet_name="old", index=False)
        coupons.to_excel(book, sheet_name="new", index=False)
    line = "fit book.xlsx --sheet new --law power --bounds n=0:0.5 --cv 3 --seed 4 --jobs 1 --json"
    result = json.loads(run(line)[1])
    again = eval(result["record"]["call"], {"symcorr": symcorr})
    assert again.validation.rmse == result["validation"]["rmse"]


def test_every_option_of_the_search_reaches_the_function(run, monkeypatch):
    def spy(data, **keywords):
        raise symcorr.DataError(json.dumps(keywords))

    monkeypatch.setitem(vars(symcorr), "fit_expression", spy)
    _, _, err = run(
        "fit coupons.csv --require t,site --increasing t --domain t=0: --guess a*t --guess t^b "
        "--no-catalogue --pysr-option maxsize=9 --cv 0 --groups none --seed 3 --effort quick"
    )
    assert json.loads(err.removeprefix("Error: ")) == {
        "target": None,
        "effort": "quick",
        "require": ["t", "site"],
        "increasing": ["t"],
        "domain": {"t": [0, None]},
        "guesses": ["a*t", "t^b"],
        "catalogue": False,
        "pysr_options": {"maxsize": 9},
        "cv": None,
        "groups": None,
        "random_state": 3,
    }


@pytest.mark.parametrize(
    ("line", "message"),
    [
        ("fit", "Missing argument"),
        ("fit absent.csv", "absent.csv"),
        ("fit coupons.csv --modle forest", "--model"),
        ("fit coupons.csv --law power --target los", "Unknown column 'los'"),
        ("fit coupons.csv --model forest --require t", "--require applies only to the search"),
        ("fit coupons.csv --by site", "--by applies only to a formula given by --law"),
        ("fit coupons.csv --law power --bounds n=1", "NAME=LOW:HIGH, not 'n=1'"),
        ("fit coupons.csv --out ./coupons.csv", "it is an input"),
        ("fit coupons.csv --out absent/m.json", "does not exist"),
        ("fit coupons.csv --out law.docx", "--report for a document"),
        ("fit coupons.csv --report law.pdf", "must end in .docx"),
        ("fit coupons.csv --report a.html --report ./a.html", "same path"),
        ("predict coupons.csv coupons.csv", "not a symcorr model"),
        ("predict law.json coupons.csv --out coupons.csv", "it is an input"),
    ],
)
def test_a_mistake_is_one_line(run, line, message):
    status, out, err = run(line)
    assert (status > 0, out, err.count("\n")) == (True, "", 1)
    assert message in err


def test_predict_adds_intervals_and_flags_rows_outside(run, model):
    new = pd.DataFrame({"pipe": ["A", "B"], "t": [3.0, 40.0]})
    new.to_csv("new.csv", index=False)
    status, out, err = run("predict law.json new.csv --level 0.8")
    result = pd.read_csv(io.StringIO(out), keep_default_na=False)
    assert (status, result["outside_range"].tolist()) == (0, ["", "t"])
    assert result["predicted"][0] == pytest.approx(model.predict(new[:1])[0])
    assert result["upper"][0] == pytest.approx(model.predict_interval(new[:1], 0.8)["upper"][0])
    assert err.count("Warning: 't' is outside") == 1
    assert "in row 3." in err


def test_predict_takes_a_published_law_by_name(run):
    site = pd.DataFrame({"T": [15], "RH": [75], "SO2": [16], "Cl": [30]})
    site.to_csv("site.csv", index=False)
    (row,) = json.loads(run("predict iso9223_steel site.csv --json")[1])
    dry = 1.77 * 16**0.52 * np.exp(0.02 * 75 - 0.054 * 5)
    assert row["predicted"] == pytest.approx(dry + 0.102 * 30**0.62 * np.exp(0.033 * 75 + 0.6))


def test_no_spreadsheet_runs_the_users_text(run, model):
    texts = ["=1+1", "@SUM(A1)", "+A1", "a;=1+1", "{=1+1}", "温度"]
    pd.DataFrame({"=name": texts, "t": 2.5, "depth": -1.5}).to_csv("new.csv", index=False)
    run("predict law.json new.csv --out out.csv")
    with open("out.csv", encoding="utf-8-sig", newline="") as file:  # noqa: PTH123
        first, _, third, *_ = zip(*csv.reader(file), strict=True)
    assert first == ("'=name", "'=1+1", "'@SUM(A1)", "'+A1", "a;'=1+1", "{=1+1}", "温度")
    assert third[1] == "-1.5"
    run("predict law.json new.csv --out out.xlsx")
    cells = openpyxl.load_workbook("out.xlsx").active["A"]
    assert [(c.value, c.data_type) for c in cells] == [(text, "s") for text in ["=name", *texts]]


def test_a_narrow_console_gets_plainer_signs(coupons, monkeypatch):
    coupons.rename(columns={"t": "時間"}).to_csv("coupons.csv", index=False)
    console = io.TextIOWrapper(io.BytesIO(), encoding="cp1252")
    monkeypatch.setattr(sys, "stdout", console)
    assert main(["fit", "coupons.csv", "--law", "a * 時間 - b * 時間^2", "--jobs", "1"]) == 0
    text = console.buffer.getvalue().decode("cp1252")
    assert "\\u6642" in text
    assert " - " in text
    assert "\\u2212" not in text


def test_help_imports_nothing_heavy():
    script = (
        "import runpy, sys\n"
        "try: runpy.run_module('symcorr')\n"
        "finally: print(*{'numpy', 'pandas', 'sklearn'} & set(sys.modules), file=sys.stderr)"
    )
    environment = os.environ | {"PYTHONIOENCODING": "cp1252"}
    command = [sys.executable, "-c", script, "fit", "--help"]
    done = subprocess.run(command, capture_output=True, env=environment)
    assert (done.returncode, done.stderr.strip()) == (0, b"")
    assert b"--scheduler" in done.stdout
