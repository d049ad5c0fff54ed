import re
from dataclasses import replace

import docx
import numpy as np
import openpyxl
import pandas as pd
import pytest
from lxml import html
from matplotlib import pyplot

import symcorr
from symcorr import DataError
from symcorr.expression.tree import Constant


def page_of(thing, folder, **options):
    path = symcorr.report(thing, folder / "report.html", **options)
    return html.fromstring(path.read_text(encoding="utf-8"))


def table_of(page, caption):
    (table,) = page.xpath(f"//table[contains(caption, '{caption}')]")
    return [[cell.text_content() for cell in row] for row in table.iter("tr")]


def test_a_saved_model_is_reported_in_order_without_its_rows_or_paths(coupons, tmp_path):
    coupons.to_csv(tmp_path / "coupons.csv", index=False)
    fitted = symcorr.fit_law(tmp_path / "coupons.csv", "A * `t (y)`^n", n_jobs=1)
    fitted.save(tmp_path / "law.json")
    (tmp_path / "coupons.csv").unlink()
    pyplot.close("all")  # Those of earlier tests.
    page = page_of(symcorr.load(tmp_path / "law.json"), tmp_path)
    assert page.xpath("//p")[0].text == fitted.verdict
    assert [heading.text for heading in page.iter("h2")] == [
        *["The equation", "The constants", "A worked example", "How far to trust it"],
        *["Physics, and what drives the prediction", "The data, and what was assumed", "Record"],
    ]
    text = page.text_content()
    assert fitted.record.sha256 in text and "symcorr.fit_law('coupons.csv'" in text
    assert "secret" not in text and tmp_path.name not in text
    assert not pyplot.get_fignums()


def test_the_worked_example_checks_with_a_calculator(law, tmp_path):
    page = page_of(law, tmp_path)
    t, so2 = map(
        float, re.search(r"Take t = ([\d.]+), SO2 = ([\d.]+)", page.text_content()).groups()
    )
    a, n, b = (float(row[1]) for row in table_of(page, "Constants")[1:])
    *steps, result = (float(row[1]) for row in table_of(page, "step by step")[1:])
    np.testing.assert_allclose(steps, [a, t**n, np.exp(b * so2)], rtol=5e-4)
    assert result == pytest.approx(law.predict(pd.DataFrame({"t (y)": [t], "SO2": so2}))[0], 2e-3)


def test_constants_by_group_make_a_table(coupons, tmp_path):
    fitted = symcorr.fit_law(coupons, "power", by="site", cv=None, n_jobs=1)
    header, *rows = table_of(page_of(fitted, tmp_path), "for each site")
    assert header[:3] == ["site", "A", "Standard error"]
    found = {row[0]: float(row[1]) for row in rows}
    assert found == pytest.approx(fitted.groups["A"].to_dict(), rel=1e-3)


def test_the_ranking_shows_no_life_beyond_the_data(law, coupons, tmp_path):
    ranking = symcorr.remaining_life(law, coupons, 3)
    page = page_of(law, tmp_path, ranking=ranking)
    rows = table_of(page, "The first 30 of 60 rows")[1:]
    assert [row[7] for row in rows] == list(ranking["status"].head(30))
    assert {row[4] for row in rows if row[7] == "beyond data"} == {"beyond data"}
    assert page.text_content().count("screening aid") == 1
    book = openpyxl.load_workbook(symcorr.report(law, tmp_path / "a.xlsx", ranking=ranking))
    assert [cell.value for cell in book["Ranking"]["A"]][1:] == list(ranking["asset"])


def test_a_comparison_leads_with_its_recommendation(coupons, tmp_path):
    comparison = symcorr.compare(coupons, models=["log-linear", "forest"], cv=3, n_jobs=1)
    page = page_of(comparison, tmp_path)
    assert page.xpath("//p")[0].text.startswith(f"Recommended: {comparison.recommended}")
    assert [row[0].strip(" *") for row in table_of(page, "The models")[1:]] == list(
        comparison.table.index
    )
    book = openpyxl.load_workbook(symcorr.report(comparison.models["forest"], tmp_path / "a.xlsx"))
    assert book.sheetnames == ["Report"]


def test_a_pitting_model_gets_its_scores(coupons, tmp_path):
    tests = coupons.assign(pitting=coupons["SO2"] > 40).drop(columns="pit depth (mm)")
    fitted = symcorr.fit_pitting(tests, cv=2, n_jobs=1)
    tables = docx.Document(symcorr.report(fitted, tmp_path / "a.DOCX")).tables
    scores = {row.cells[0].text: row.cells[1].text for row in tables[1].rows}
    assert float(scores["Recall"]) == pytest.approx(fitted.validation.recall, abs=0.005)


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
