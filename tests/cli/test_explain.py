import json

import numpy as np
import pandas as pd
import pytest

import symcorr
from symcorr.cli.app import main


@pytest.fixture(scope="module")
def fitted():
    table = symcorr.datasets.load_simulated_steel().head(40)
    return table, symcorr.compare(table, models=["log-linear"], cv=2, n_jobs=1).models["log-linear"]


@pytest.fixture
def steel(fitted, tmp_path, monkeypatch):
    """Puts a table and a saved model in the working folder, and gives the predictions."""
    monkeypatch.chdir(tmp_path)
    table, model = fitted
    table.to_csv("steel.csv", index=False)
    model.save("law.json")
    return model.predict(table)


def test_it_prints_the_findings_and_writes_plots_and_contributions(steel, tmp_path, capsys):
    assert main(["explain", "law.json", "steel.csv", "--plots", "figures", "--out", "why.csv"]) == 0
    assert "matters most to loss (µm)" in capsys.readouterr().out
    plots = {path.name: path.read_bytes()[:4] for path in (tmp_path / "figures").iterdir()}
    kinds = ("bar", "beeswarm", "waterfall", "effects")
    assert plots == {f"shap-{kind}.png": b"\x89PNG" for kind in kinds}
    why = pd.read_csv("why.csv", index_col="row")
    assert why.index[0] == 2 and why["predicted"].to_numpy() == pytest.approx(steel)
    assert np.allclose(why.drop(columns="predicted").sum(axis=1), steel)


def test_one_row_is_numbered_as_in_the_file(steel, capsys):
    assert main(["explain", "law.json", "steel.csv", "--row", "5", "--json"]) == 0
    assert json.loads(capsys.readouterr().out)["row"]["predicted"] == pytest.approx(steel[3])


def test_expectations(steel, capsys):
    options = ["--method", "effects", "--expect", "t (y)=-", "--expect", "RH (%)=none", "--json"]
    assert main(["explain", "law.json", "steel.csv", *options]) == 0
    physics = json.loads(capsys.readouterr().out)["physics"]
    assert physics["t (y)"]["verdict"] == "contradicts" and "RH (%)" not in physics


@pytest.mark.parametrize(
    ("command", "message"),
    [
        ("explain law.json steel.csv --row 99", "no row 99"),
        ("explain law.json steel.csv --method effects --out why.csv", "use --method shap or lime"),
        ("explain law.json steel.csv --method attention", "Only symcorr's network"),
        ("explain law.json steel.csv --out steel.csv", "it is an input"),
        ("explain law.json steel.csv --plots law.json", "it is a file"),
    ],
)
def test_a_mistake_is_one_line(steel, capsys, command, message):
    assert main(command.split()) == 1
    lines = capsys.readouterr().err.splitlines()
    assert message in lines[-1] and sum(line.startswith("Error") for line in lines) == 1
