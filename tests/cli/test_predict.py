import io
import json

import numpy as np
import pandas as pd
import pytest

import symcorr


def test_predict_adds_intervals_and_flags_rows_outside(run, saved_law):
    new = pd.DataFrame({"pipe": ["A", "B"], "t": [3.0, 40.0]})
    new.to_csv("new.csv", index=False)
    status, out, err = run("predict law.json new.csv --level 0.8")
    result = pd.read_csv(io.StringIO(out), keep_default_na=False)
    assert (status, result["outside_range"].tolist()) == (0, ["", "t"])
    assert result["predicted"][0] == pytest.approx(saved_law.predict(new[:1])[0])
    assert result["upper"][0] == pytest.approx(saved_law.predict_interval(new[:1], 0.8)["upper"][0])
    assert err.count("Warning: 't' is outside") == 1
    assert "in row 3." in err


def test_predict_takes_a_published_law_by_name(run):
    site = pd.DataFrame({"T": [15], "RH": [75], "SO2": [16], "Cl": [30]})
    site.to_csv("site.csv", index=False)
    (row,) = json.loads(run("predict iso9223_steel site.csv --json")[1])
    dry = 1.77 * 16**0.52 * np.exp(0.02 * 75 - 0.054 * 5)
    assert row["predicted"] == pytest.approx(dry + 0.102 * 30**0.62 * np.exp(0.033 * 75 + 0.6))


def test_predict_writes_a_file_and_says_when_it_has_no_interval(run):
    run("fit coupons.csv --law power --cv 0 --jobs 1 --out law.json")
    status, out, err = run("predict law.json coupons.csv --out out.xlsx")
    assert (status, out) == (0, "")
    assert "There are no intervals" in err
    assert list(symcorr.read_table("out.xlsx"))[3:] == ["predicted", "outside_range"]


def test_a_published_law_is_told_its_column(run):
    pd.DataFrame({"T": [15], "RH": [75], "Pd wet": [16], "Cl": [30]}).to_csv("new.csv", index=False)
    result = run("predict iso9223_steel new.csv --json --column", "SO2=Pd wet")
    assert json.loads(result[1])[0]["predicted"] == pytest.approx(43.8, abs=0.05)
