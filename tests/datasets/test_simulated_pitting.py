from pathlib import Path

import pandas as pd

from symcorr.datasets import load_simulated_pitting


def test_the_sample_file_is_what_the_code_gives():
    saved = pd.read_csv(Path(__file__).parents[2] / "data" / "simulated_pitting.csv")
    pd.testing.assert_frame_equal(saved, load_simulated_pitting(), check_dtype=False)
    assert saved.shape == (100, 27)


def test_the_brines_are_possible_and_both_outcomes_are_common():
    tests = load_simulated_pitting(rows=300, random_state=1)
    assert (tests.drop(columns="pitting") >= 0).all(axis=None)
    assert (tests["H2S (MPa)"] == 0).any()
    assert 0.3 < (tests["pitting"] == "yes").mean() < 0.7
