from dataclasses import replace
from itertools import pairwise

import numpy as np
import pytest
from matplotlib.figure import Figure
from scipy import stats

from symcorr import DataError
from symcorr.models.plots import plain_ticks


def test_the_parity_plot_shows_the_held_out_pairs_and_r(checked, coupons):
    column = replace(checked.target_column, name=r"$\nonsense$")
    ax = replace(checked, target_column=column).plot(ax=Figure().subplots())
    ax.figure.draw_without_rendering()
    drawn = np.asarray(ax.collections[0].get_offsets())
    assert drawn == pytest.approx(coupons.sort_values("truth")[["truth", "rate"]].to_numpy())
    assert f"{stats.pearsonr(np.log(coupons.rate), np.log(coupons.truth))[0]:.2f}" in ax.get_title()


def test_the_other_plots(law, checked, coupons):
    residuals = checked.plot("residuals", Figure().subplots()).collections[0].get_offsets()
    assert sorted(residuals[:, 1]) == pytest.approx(sorted(coupons["rate"] / coupons["truth"]))
    front = checked.plot("front", Figure().subplots())
    assert front.lines[0].get_xydata().tolist() == [[3, 0.7], [law.size, 0.2]]
    with pytest.raises(DataError, match="Did you mean 'residuals'"):
        checked.plot("residual")
    with pytest.raises(DataError, match="not fitted to data"):
        law.plot(ax=Figure().subplots())


def test_the_labels_of_a_narrow_log_axis_do_not_collide():
    figure = Figure(figsize=(5.6, 4.6))
    ax = figure.subplots()
    for high in (130, 260, 395):
        ax.set(xscale="log", xlim=(40, high))
        plain_ticks(ax.xaxis)
        figure.draw_without_rendering()
        labels = [each for each in ax.get_xticklabels() if 40 <= each.get_position()[0] <= high]
        boxes = [label.get_window_extent().padded(2) for label in labels]
        assert len(boxes) >= 3
        assert not any(a.overlaps(b) for a, b in pairwise(boxes))
