import io
import sys

from symcorr.cli.app import main


def test_a_narrow_console_gets_plainer_signs(coupons, monkeypatch):
    coupons.rename(columns={"t": "時間"}).to_csv("coupons.csv", index=False)
    console = io.TextIOWrapper(io.BytesIO(), encoding="cp1252")
    monkeypatch.setattr(sys, "stdout", console)
    assert main(["fit", "coupons.csv", "--law", "a * 時間 - b * 時間^2", "--jobs", "1"]) == 0
    text = console.buffer.getvalue().decode("cp1252")
    assert "\\u6642" in text
    assert " - " in text
    assert "\\u2212" not in text
