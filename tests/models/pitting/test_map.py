from dataclasses import replace

import numpy as np
import pytest
from matplotlib.figure import Figure

import symcorr
from symcorr import DataError
from symcorr.datasets import load_simulated_pitting

CO2, HCO3, T = "CO2 (MPa)", "HCO3 (mg/L)", "T (°C)"


@pytest.fixture(scope="module")
def tests():
    table = load_simulated_pitting(rows=160)[[CO2, HCO3, T, "H2S (MPa)", "pitting"]]
    untested_corner = (table[CO2] > 0.5) & (table[HCO3] > 500)
    table = table[~untested_corner]
    return table.assign(finish=np.resize(["ground", "$as welded$"], len(table)))


@pytest.fixture(scope="module")
def model(tests):
    return symcorr.fit_pitting(tests, cv=None)


def draw(model, **options):
    return model.plot("map", ax=Figure().subplots(), **options)


@pytest.mark.filterwarnings("ignore::symcorr.ExtrapolationWarning")
def test_the_map_is_the_models_prediction_with_the_ph_following_the_axes(model, tests):
    condition = tests.iloc[0]
    ax = draw(model, x=CO2, y=HCO3, at=condition)
    corners = tests.iloc[[0] * 4].assign(
        **{CO2: np.tile(model.domain[CO2], 2), HCO3: np.repeat(model.domain[HCO3], 2)}
    )
    mapped = ax.collections[0].get_array()[[0, 0, -1, -1], [0, -1, 0, -1]]
    assert mapped.tolist() == pytest.approx(model.predict_proba(corners)[:, 1])
    assert f"{T} = {condition[T]}" in " ".join(ax.get_title("left").split())

    drawn = {each.get_label(): each for each in ax.collections}
    pitted = tests.loc[tests.pitting == "yes", [CO2, HCO3]]
    assert np.array_equal(drawn["Pitted"].get_offsets(), pitted)
    (grey,) = ax.collections[-1].get_paths()
    assert grey.contains_point((0.93, 0.93))
    assert not grey.contains_point((0.3, 0.3))


def test_the_default_map_has_the_most_important_raw_columns(model):
    ax = draw(model)
    assert {ax.get_xlabel(), ax.get_ylabel()} == {CO2, HCO3}


def test_an_untested_condition_is_warned_of(model):
    with pytest.warns(symcorr.ExtrapolationWarning, match="whole map is untested.*30–120"):
        draw(model, x="finish", y=CO2, at={T: 180})


def test_a_category_can_be_an_axis(model):
    ax = draw(model, x="in-situ pH", y="finish")
    ax.figure.draw_without_rendering()
    assert [label.get_text() for label in ax.get_yticklabels()] == [r"\$as welded\$", "ground"]


def test_a_loaded_model_draws_the_tests_that_it_is_given(model, tests):
    loaded, axes = replace(model, tests=None), {"x": "in-situ pH", "y": CO2}
    assert "parts may be untested" in " ".join(draw(loaded, **axes).get_title("left").split())
    given = draw(loaded, data=tests, **axes).collections[-2]
    own = draw(model, **axes).collections[-2]
    assert np.array_equal(given.get_offsets(), own.get_offsets())


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"x": "CO2 (mpa)"}, r"Did you mean 'CO2 \(MPa\)'"),
        ({"x": T, "y": T}, "two different inputs"),
        ({"at": {"Temp": 60}}, "Unknown column 'Temp'"),
        ({"x": CO2, "y": HCO3, "at": {T: "hot"}}, "should hold numbers"),
    ],
)
def test_mistakes_are_explained(model, options, message):
    with pytest.raises(DataError, match=message):
        draw(model, **options)


def test_a_header_may_be_given_without_its_unit(model):
    short = draw(model, x="CO2", y="HCO3", at={"T": 60})
    whole = draw(model, x=CO2, y=HCO3, at={T: 60})
    np.testing.assert_array_equal(*(ax.collections[0].get_array() for ax in (short, whole)))
    assert short.get_title("left") == whole.get_title("left")
