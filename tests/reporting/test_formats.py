from dataclasses import replace

import pytest

import symcorr
from symcorr import DataError
from symcorr.expression.tree import Constant


@pytest.mark.parametrize("suffix", [".docx", ".html", ".tex", ".xlsx"])
def test_a_bare_constant_is_reported(law, suffix, tmp_path):
    constant = replace(
        law, formula=Constant(1.25), stderr=None, freedom=1.0, validation=None, fitted=None
    )
    assert symcorr.report(constant, tmp_path / f"a{suffix}").stat().st_size > 1000


def test_mistakes_are_named_and_nothing_is_written(law, coupons, tmp_path):
    with pytest.raises(DataError, match=r"must end in \.docx, \.html, \.tex or \.xlsx"):
        symcorr.report(law, tmp_path / "a.pdf")
    with pytest.raises(DataError, match="does not exist"):
        symcorr.report(law, tmp_path / "no" / "a.tex")
    with pytest.raises(DataError, match="not of DataFrame"):
        symcorr.report(coupons, tmp_path / "a.html")
    with pytest.raises(DataError, match="table from remaining_life"):
        symcorr.report(law, tmp_path / "a.html", ranking=coupons)
    assert not list(tmp_path.iterdir())
