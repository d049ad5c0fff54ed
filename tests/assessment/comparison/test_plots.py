import numpy as np
import pytest

from symcorr import compare

QUICK = {"cv": 3, "n_jobs": 1}


def test_plots_show_the_tables_figures(result):
    errors = result.plot()
    drawn = np.concatenate([bars.lines[0].get_xdata() for bars in errors.containers])
    assert sorted(drawn) == pytest.approx(result.table["rmse"].dropna().tolist())
    mae = 100 * result.scores["mae"] / result.scores.at["mean", "mae"]
    heights = [bars[2].get_height() for bars in result.plot("bars").containers]
    assert heights == pytest.approx(mae.drop("mean").tolist())
    assert result.plot("radar").lines[0].get_ydata()[2] == pytest.approx(100 - mae.iloc[0])
    assert len(result.plot("importance").containers) == len(result.models) - 1


def test_the_mean_alone_can_be_shown(coupons):
    found = compare(coupons, models=[], **QUICK)
    for kind in ("errors", "bars", "radar", "importance"):
        found.plot(kind).figure.canvas.draw()
    assert list(found.table.index) == ["mean"]
