import json
from dataclasses import replace

import numpy as np
import pytest
from lxml import html
from matplotlib.figure import Figure
from sklearn import metrics

from symcorr import DataError


def test_scores_are_in_the_targets_units_though_the_table_is_in_logs(result):
    assert result.loss == "log" and list(result.scores.index) == list(result.table.index)
    for name, model in result.models.items():
        pair = [model.validation.table[each] for each in ("measured", "predicted")]
        # Every site has four rows, so all rows weigh the same.
        expected = [metrics.mean_squared_error(*pair), metrics.r2_score(*pair)]
        assert result.scores.loc[name, ["mse", "r2"]].tolist() == pytest.approx(expected)
        in_logs = metrics.root_mean_squared_error(*np.log(pair))
        assert result.table.at[name, "rmse"] == pytest.approx(in_logs)


def test_the_best_is_the_recommended_model_and_not_the_first(result):
    other = replace(result, recommended="forest")
    assert other.best is result.models["forest"]
    assert repr(other) == f"<Comparison of {len(result.table)} models, recommending 'forest'>"


def test_a_terminal_and_a_notebook_show_the_same(result):
    page = html.fromstring(result._repr_html_())
    assert page.xpath("//td[contains(., '*')]/text()") == [f"{result.recommended} *"]
    assert " ".join(page.itertext()).split() == result.summary().split()
    assert result.summary().startswith(f"Recommended: {result.recommended}")


def test_the_plain_data_hold_the_table_the_scores_and_the_model(result):
    plain = json.loads(json.dumps(result.to_dict()))
    assert (plain["recommended"], plain["loss"]) == (result.recommended, "log")
    assert plain["best"]["size"] == plain["models"][result.recommended]["size"]
    assert plain["models"]["forest"]["rmse"] == result.table.at["forest", "rmse"]
    assert plain["models"]["forest"]["mae"] == result.scores.at["forest", "mae"]
    assert plain["notes"] == list(result.best.notes[: len(plain["notes"])]) != []


def test_a_plot_goes_on_the_axes_given(result):
    ax = Figure().add_subplot()
    assert result.plot("bars", ax) is ax and ax.containers
    with pytest.raises(DataError, match="Did you mean 'errors'"):
        result.plot("error")
