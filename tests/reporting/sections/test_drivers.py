import numpy as np
import pytest
from matplotlib.figure import Figure

import symcorr
from symcorr.expression.parser import parse
from symcorr.reporting.document import Paragraph, Table
from symcorr.reporting.sections import drivers as section
from symcorr.reporting.sections.drivers import drivers
from symcorr.table.columns import Column


@pytest.fixture(autouse=True)
def drawn(monkeypatch):
    """The caption and the axes of each picture, by its name, in place of its pixels."""
    found = {}

    def keep(name, caption, draw, inches):
        found[name] = caption, Figure().add_subplot()
        draw(found[name][1])

    monkeypatch.setattr(section, "picture", keep)
    return found


def test_the_bars_match_a_hand_calculation(equation, drawn):
    list(drivers(equation("2*t - T/10", t=(1, 9), T=(10, 30))))
    ax = drawn["drivers"][1]
    assert [label.get_text() for label in ax.get_yticklabels()] == ["t", "T"]
    assert ax.yaxis_inverted()
    ends = [(bar.get_x(), bar.get_x() + bar.get_width()) for bar in ax.patches]
    np.testing.assert_allclose(ends, [(0, 16), (7, 9)], atol=1e-12)
    assert ax.lines[0].get_xdata()[0] == 8
    labels = {text.get_text(): text.xy for text in ax.texts}
    assert labels == {"1": (0, 0), "9": (16, 0), "30": (7, 1), "10": (9, 1)}


def test_the_caption_says_when_inputs_are_left_out(equation, drawn):
    ranges = {f"a{n}": (0, n) for n in range(1, 15)}
    list(drivers(equation(" + ".join(ranges), **ranges)))
    caption, ax = drawn["drivers"]
    assert [label.get_text() for label in ax.get_yticklabels()] == list(ranges)[:1:-1]
    assert "Of 14 inputs, the 12 that move it most" in caption


@pytest.mark.parametrize(
    ("text", "found", "verdict"),
    [
        ("t^0.5", "rises", "agrees"),
        ("t^-0.5", "falls", "contradicts"),
        ("t * (10 - t)", "goes both ways", "contradicts"),
    ],
)
def test_a_pit_is_expected_to_deepen_with_age(equation, text, found, verdict, only):
    (table,) = only(Table, drivers(equation(text, t=(1, 9))))
    assert table.rows == [["t", found, "rises: damage accumulates", verdict]]


def test_a_law_that_is_undefined_in_a_corner_of_its_ranges_is_reported(equation, drawn, only):
    # In any table the dew point is below the temperature, but the two ranges overlap.
    blocks = list(drivers(equation("t / sqrt(T - Tdew)", t=(1, 9), T=(5, 40), Tdew=(0, 35))))
    assert "directions were not set against" in only(Paragraph, blocks)[0].text
    assert not only(Table, blocks) and len(drawn["drivers"][1].patches) == 3


def test_a_law_with_an_open_range_says_that_it_was_not_checked(only):
    blocks = drivers(symcorr.published_law("benarie_lipfert_steel"))
    assert "needs a closed range" in only(Paragraph, blocks)[-1].text


def test_a_constant_has_no_drivers():
    constant = symcorr.Equation(formula=parse("2"), target_column=Column("loss"), offered={})
    assert not list(drivers(constant))
