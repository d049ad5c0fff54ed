import numpy as np
import pytest

from symcorr import DataError, explain, plot_explanations


def test_models_side_by_side(digs):
    found = explain(lambda t, pH, cc: -t / 5 - pH + (cc > 20), digs)
    both = {"first": found, "second": explain(lambda t, re: t + (re - 150) ** 2 / 999, digs)}
    ax = plot_explanations(both)
    names = [label.get_text() for label in ax.get_xticklabels()]
    first, second = (dict(zip(names, bars, strict=True)) for bars in ax.containers)
    assert first["t"].get_height() == pytest.approx(-100 * found.table.at["t", "share"])
    assert second["t"].get_height() > 0 == second["pH"].get_height()
    assert second["re"].get_facecolor() == (1, 1, 1, 1) != second["t"].get_facecolor()

    rings = plot_explanations(both, "radar").lines
    assert [sum(ring.get_ydata()[:-1]) for ring in rings] == pytest.approx([100, 100])
    with pytest.raises(DataError, match="needs three spokes"):
        plot_explanations({"second": both["second"]}, "radar")


def test_a_model_of_one_input_does_not_flatten_the_others(uniform):
    table = uniform("abcd")
    several = {"one": lambda a: a, "four": lambda a, b, c, d: a + b + c + d}
    ax = plot_explanations({name: explain(f, table, "effects") for name, f in several.items()})
    assert ax.get_ylim()[1] < 50 and "100 %" in [text.get_text() for text in ax.texts]


def test_mistakes_are_explained(digs):
    found = explain(lambda t, pH: t / pH, digs, "effects")
    for wrong in ([found], {"model": np.exp}):
        with pytest.raises(DataError, match="Give the results of explain by name"):
            plot_explanations(wrong)
    with pytest.raises(DataError, match="Did you mean 'bars'"):
        plot_explanations({"a": found}, "bar")
