import numpy as np
import pandas as pd
import pytest
from matplotlib import pyplot

from symcorr import DataError
from symcorr.explanation.charts import grouped_bars, radar

TABLE = pd.DataFrame(
    np.arange(1.0, 51).reshape(5, 10),
    ["RMSE of logs", "Cl (mg/m²/d)", "SO2 (mg/m²/d)", "RH (%)", "t"],
    [f"model {n}" for n in range(10)],
)


def test_all_of_a_radar_is_inside_its_figure():
    figure = radar(TABLE, None, "Share of the mean's held-out error removed").figure
    figure.canvas.draw()
    drawn = figure.get_tightbbox()
    assert (drawn.min >= 0).all() and (drawn.max <= figure.get_size_inches()).all()


def test_a_radar_needs_polar_axes():
    with pytest.raises(DataError, match="projection='polar'"):
        radar(TABLE, pyplot.subplots()[1], "")


def test_ten_models_have_ten_colours_and_long_bars_show_their_value():
    ax = grouped_bars(-TABLE, None, limit=48.5)
    assert len({bars[0].get_facecolor() for bars in ax.containers}) == 10
    assert ax.dataLim.y0 == -48.5
    assert [text.get_text() for text in ax.texts if text.get_text()] == ["49 %", "50 %"]
