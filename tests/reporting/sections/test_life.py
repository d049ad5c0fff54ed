import openpyxl

import symcorr


def test_the_ranking_shows_no_life_beyond_the_data(law, coupons, tmp_path, page_of, table_of):
    ranking = symcorr.remaining_life(law, coupons, 3)
    page = page_of(law, ranking=ranking.sort_index())
    rows = table_of(page, "The first 30 of 60 rows")[1:]
    assert [row[7] for row in rows] == list(ranking["status"].head(30))
    assert {row[4] for row in rows if row[7] == "beyond data"} == {"beyond data"}
    lives = zip(rows, ranking["life_conservative"], strict=False)
    assert all(0.9 * life <= float(row[5]) <= life for row, life in lives if row[5][0].isdigit())
    assert f"Most urgent: {ranking['asset'].iloc[0]}." in page.text_content()
    assert page.text_content().count("screening aid") == 1
    book = openpyxl.load_workbook(symcorr.report(law, tmp_path / "a.xlsx", ranking=ranking))
    assert [cell.value for cell in book["Ranking"]["A"]][1:] == list(ranking["asset"])
