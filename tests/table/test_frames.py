import pandas as pd

from symcorr.table.frames import as_labels, as_numbers, rows, spelled_as, with_text_headers


def test_rows_are_named_as_the_user_sees_them():
    assert rows(pd.Index([4], name="row")) == "row 4"
    assert rows(pd.Index(["a", "b"])) == "rows a, b (by index)"


def test_the_levels_of_a_header_are_joined():
    table = pd.DataFrame([[1, 2]], columns=pd.MultiIndex.from_tuples([("T", "°C"), (0, "")]))
    assert list(with_text_headers(table)) == ["T °C", "0"]


def test_one_label_may_be_typed_in_several_ways():
    labels = as_labels(pd.Series([20, 20.0, "20 ", " ", None]))
    assert labels.tolist() == ["20", "20", "20", None, None]
    assert spelled_as(pd.Series(["BARE.", "a"]), ["Bare", "A"]).tolist() == ["Bare", "a"]


def test_durations_are_years_and_dates_are_no_numbers():
    assert as_numbers(pd.Series([pd.Timedelta(days=1461)])).item() == 4
    assert as_numbers(pd.Series([pd.Timestamp("2020-01-01")])).isna().all()
