import numpy as np
import pandas as pd
import pytest

from symcorr import DataError, explain


def test_sentences_say_what_the_numbers_say(digs):
    found = explain(lambda t, pH, coating: t / 10 - pH + 3 * (coating == "bare"), digs)
    text = " ".join(found.sentences())
    assert text.startswith(f"{found.importance.index[0]} matters most to dmax")
    assert "rises with t; it falls with pH" in text and "highest at bare" in text
    row = found.contributions["pH"].idxmin()
    assert any(line.startswith("Lowered by pH = ") for line in found.sentences(row))
    with pytest.raises(DataError, match=r"Row 5 is not among those explained .*background=df"):
        found.sentences(5)


def test_the_ranking_gives_shares_and_leaves_out_what_is_minor():
    random = np.random.default_rng(0)
    table = pd.DataFrame({name: random.permutation(20) for name in "abc"})
    found = explain(lambda a, b, c: 29 * a - 70 * b + c, table, "effects")
    assert found.sentences()[:2] == [
        "b matters most to prediction (70 % of the total), then a (29 %).",
        "The prediction rises with a; it falls with b.",
    ]
