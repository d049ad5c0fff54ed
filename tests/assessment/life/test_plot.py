import pytest

import symcorr
from symcorr import remaining_life


def test_the_plot_draws_no_life_beyond_the_data(law_of, assets):
    ranking = remaining_life(law_of(), assets(dmax=[*[5.0] * 30, 3.0, 0.2]), 4)
    ax = symcorr.plot_life(ranking)
    labels = [label.get_text() for label in ax.get_yticklabels()]
    assert labels[3:] == ["27 more", "index 30", "index 31"]
    assert [bar.get_width() for bar in ax.patches] == pytest.approx([0, 0, 0, 0, 16 / 3, 34])
    assert ax.get_xlim()[1] < 50
