from pathlib import Path

import pandas as pd
import pytest


@pytest.mark.parametrize("command", ["fit", "compare"])
def test_a_report_never_replaces_the_workbook_that_is_fitted(run, command):
    pd.read_csv("coupons.csv").to_excel("coupons.xlsx", index=False)
    before = Path("coupons.xlsx").read_bytes()
    status, _, err = run(f"{command} coupons.xlsx --report coupons.xlsx")
    assert (status, Path("coupons.xlsx").read_bytes()) == (1, before)
    assert "it is an input" in err


def test_two_reports_cannot_share_a_path(run):
    status, _, err = run("fit coupons.csv --report a.html --report ./a.html")
    assert (status, err) == (1, "Error: Two outputs have the same path. Give each its own.\n")
