import numpy as np
import pytest
from matplotlib import pyplot

from symcorr import DataError, explain


def depth(d):
    return -d["t"] / 5 - d["pH"] + (d["cc"] > 20) + 3 * (d["coating"] == "bare")


@pytest.fixture(scope="module")
def found(digs):
    return explain(depth, digs)


def labels(ticks):
    return [tick.get_text() for tick in ticks]


def test_bars_show_importance_and_flag_a_contradiction(found):
    ax = found.plot()
    bars = sorted(ax.patches, key=lambda bar: bar.get_y())
    assert [bar.get_width() for bar in bars] == pytest.approx(found.importance.tolist())
    assert labels(ax.get_yticklabels()) == list(found.importance.index)
    assert labels(ax.texts).count("▼ against expectation") == 1
    assert "top 2 of 5" in found.plot(most=2).get_title()


def test_the_beeswarm_has_a_dot_for_each_row_and_input(found):
    swarms = found.plot("beeswarm").collections
    for name, swarm in zip(found.importance.index, swarms, strict=True):
        assert np.array_equal(swarm.get_offsets()[:, 0], found.contributions[name])


def test_the_waterfall_ends_at_the_prediction(found):
    ax = found.plot("waterfall", row=104, most=2)
    last = ax.patches[-1]
    assert last.get_x() + last.get_width() == pytest.approx(found.prediction[104])
    assert "3 other inputs" in labels(ax.get_yticklabels())
    assert found.plot("waterfall").get_title().endswith(str(found.prediction.idxmax()))


def test_effect_curves_have_the_datas_rug(found, digs):
    given = pyplot.subplots()[1]
    assert found.plot("effects", given, input="pH") is given
    assert np.array_equal(given.lines[0].get_ydata(), found.curves["pH"])
    assert [line[0, 0] for line in given.collections[0].get_segments()] == digs["pH"].tolist()
    assert len(found.plot("effects")) == 5


def test_a_wrong_request_lists_the_choices(found):
    with pytest.raises(DataError, match="Did you mean 'beeswarm'"):
        found.plot("swarm")
    with pytest.raises(DataError, match="Did you mean 'pH'"):
        found.plot("effects", input="ph")
    with pytest.raises(DataError, match="Use the method 'attention'"):
        found.plot("attention")


def test_effect_panels_say_what_would_mislead(digs):
    table = digs.assign(cc=digs["cc"] ** 2, coating=[f"type {min(n, 9)}" for n in range(60)])
    panels = explain(depth, table, "effects").plot("effects")
    titles = {panel.get_xlabel(): panel.get_title() for panel in panels}
    assert titles["t"] == "against expectation" and titles["pH"] == ""
    assert {"cc, log scale", "coating, commonest 8 of 10"} <= titles.keys()
    assert any("type 9 (n = 51)" in labels(panel.get_xticklabels()) for panel in panels)
