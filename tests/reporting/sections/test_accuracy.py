import docx
import pytest

import symcorr


def test_a_pitting_model_gets_its_scores(coupons, tmp_path):
    tests = coupons.assign(pitting=coupons["SO2"] > 40).drop(columns="pit depth (mm)")
    fitted = symcorr.fit_pitting(tests, cv=2, n_jobs=1)
    tables = docx.Document(symcorr.report(fitted, tmp_path / "a.DOCX")).tables
    scores = {row.cells[0].text: row.cells[1].text for row in tables[1].rows}
    assert float(scores["Recall"]) == pytest.approx(fitted.validation.recall, abs=0.005)


def test_the_held_out_error_stands_beside_that_of_the_mean(law, page_of, table_of):
    header, _, errors = table_of(page_of(law), "The error")
    assert header[1:] == ["This model", "The mean alone"]
    expected = [law.validation.rmse, law.validation.baseline_rmse]
    assert list(map(float, errors[1:])) == pytest.approx(expected, rel=5e-3)
