from symcorr.errors import listing, unknown


def test_a_long_list_is_cut_short():
    assert listing([3, 7, 9], most=3) == "3, 7, 9"
    assert listing(range(43), most=3) == "0, 1, 2 and 40 more"


def test_the_nearest_choice_is_suggested_in_its_own_case():
    assert str(unknown("column", "so22", ["T", "SO2"])) == (
        "Unknown column 'so22'. Did you mean 'SO2'? Choose from: 'T', 'SO2'."
    )
    assert str(unknown("column", "pH", ["T"])) == "Unknown column 'pH'. Choose from: 'T'."
