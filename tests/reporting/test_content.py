from dataclasses import replace

import openpyxl
import pytest
from matplotlib import pyplot

import symcorr
from symcorr import DataError


def test_a_saved_model_is_reported_in_order_without_its_rows_or_paths(coupons, tmp_path, page_of):
    coupons.to_csv(tmp_path / "coupons.csv", index=False)
    fitted = symcorr.fit_law(tmp_path / "coupons.csv", "A * `t (y)`^n", n_jobs=1)
    fitted.save(tmp_path / "law.json")
    (tmp_path / "coupons.csv").unlink()
    pyplot.close("all")  # Those of earlier tests.
    page = page_of(symcorr.load(tmp_path / "law.json"))
    assert page.xpath("//p")[0].text == fitted.verdict
    assert [heading.text for heading in page.iter("h2")] == [
        *["The equation", "The constants", "A worked example", "How far to trust it"],
        *["Physics, and what drives the prediction", "The data, and what was assumed", "Record"],
    ]
    text = page.text_content()
    assert fitted.record.sha256 in text and "symcorr.fit_law('coupons.csv'" in text
    assert "secret" not in text and tmp_path.name not in text
    assert not pyplot.get_fignums()


def test_a_comparison_leads_with_its_recommendation(coupons, tmp_path, page_of, table_of):
    comparison = symcorr.compare(coupons, models=["log-linear", "forest"], cv=3, n_jobs=1)
    page = page_of(comparison)
    assert page.xpath("//p")[0].text.startswith(f"Recommended: {comparison.recommended}")
    assert [row[0].strip(" *") for row in table_of(page, "The models")[1:]] == list(
        comparison.table.index
    )
    book = openpyxl.load_workbook(symcorr.report(comparison.models["forest"], tmp_path / "a.xlsx"))
    assert book.sheetnames == ["Report"]


def test_a_ranking_from_another_model_is_refused(law, coupons, page_of):
    ranking = symcorr.remaining_life(replace(law, loss="squared"), coupons, 3)
    with pytest.raises(DataError, match="made with another model"):
        page_of(law, ranking=ranking)
