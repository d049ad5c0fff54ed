from dataclasses import replace

import pytest

import symcorr


def test_constants_by_group_make_a_table(coupons, page_of, table_of):
    fitted = symcorr.fit_law(coupons, "power", by="site", cv=None, n_jobs=1)
    header, *rows = table_of(page_of(fitted), "for each site")
    assert header[:3] == ["site", "A", "Standard error"]
    found = {row[0]: float(row[1]) for row in rows}
    assert found == pytest.approx(fitted.groups["A"].to_dict(), rel=1e-3)


def test_the_legend_says_where_a_valid_range_reaches_past_the_data(law, coupons, page_of, table_of):
    header, _, age, _ = table_of(
        page_of(replace(law, domain=law.domain | {"t (y)": (0, 30)})), "Symbols"
    )
    seen = f"{coupons['t (y)'].min():.3g}–{coupons['t (y)'].max():.3g}"
    assert dict(zip(header, age, strict=True)) == {
        "Symbol": "t",
        "Column": "t (y)",
        "Meaning": "exposure time",
        "Unit": "y",
        "Valid for": "0–30",
        "In the data": seen,
    }


def test_each_constant_has_its_error_and_its_interval(law, page_of, table_of):
    header, *rows = table_of(page_of(law), "Constants")
    assert header[1:] == ["Value", "Standard error", "Lower 95 %", "Upper 95 %"]
    for name, *cells in rows:
        value, stderr, *ends = map(float, cells)
        known = law.constants.loc[name]
        assert stderr == pytest.approx(known["stderr"], rel=0.05)
        assert [value, *ends] == pytest.approx(list(known[["value", "lower", "upper"]]), rel=5e-3)
