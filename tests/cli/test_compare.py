import json

import pytest

import symcorr
from symcorr.cli.app import main


@pytest.fixture(autouse=True)
def table_in_the_working_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    symcorr.datasets.load_simulated_steel().head(40).to_csv("steel.csv", index=False)


def test_compare_saves_what_it_recommends(tmp_path, capsys):
    options = ["--models", "log-linear", "--cv", "2", "--jobs", "1", "--out", "best.json"]
    options += ["--plots", ".", "--format", "svg", "--json"]
    assert main(["compare", "steel.csv", *options]) == 0
    printed = json.loads(capsys.readouterr().out)
    assert set(printed["models"]) == {"mean", "log-linear"}
    assert symcorr.load("best.json").inputs == printed["best"]["inputs"]
    assert len(list(tmp_path.glob("compare-*.svg"))) == 4


@pytest.mark.parametrize(
    ("options", "message"),
    [("--out nowhere/best.json", "does not exist"), ("--models tree", "Unknown model 'tree'")],
)
def test_a_mistake_is_one_line(capsys, options, message):
    assert main(["compare", "steel.csv", *options.split()]) == 1
    lines = capsys.readouterr().err.splitlines()
    assert message in lines[-1] and sum(line.startswith("Error") for line in lines) == 1
