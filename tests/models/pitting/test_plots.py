from dataclasses import replace

import numpy as np
import pytest
from matplotlib.figure import Figure

from symcorr import DataError


def draw(model, kind, **options):
    return model.plot(kind, ax=Figure().subplots(), **options)


def test_the_roc_curve_encloses_the_auc(model):
    false_alarms, caught = draw(model, "roc").lines[0].get_data()
    assert np.trapezoid(caught, false_alarms) == pytest.approx(model.validation.auc)
    with pytest.raises(DataError, match="cv=5"):
        draw(replace(model, validation=None), "roc")


def test_importance_bars_add_up_and_mark_the_features_kept(model):
    ax = draw(model, "importance", most=40)
    assert sum(bar.get_width() for bar in ax.patches) == pytest.approx(100)
    names = [label.get_text() for label in ax.get_yticklabels()]
    (kept,) = (bars for bars in ax.containers if bars.get_label() == "Kept")
    assert {names[round(bar.get_center()[1])] for bar in kept} == set(model.used)
