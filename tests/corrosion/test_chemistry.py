import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from symcorr import DataError
from symcorr.corrosion.chemistry import (
    co2_h2s_ratio,
    element_mass_index,
    in_situ_ph,
    nonmetal_ratio,
    pren,
)

STEEL = {
    "C": 0.10, "Si": 0.25, "Mn": 1.40, "P": 0.015, "S": 0.005,
    "Cr": 0.20, "Ni": 0.10, "Cu": 0.10, "Mo": 0.10,
}  # fmt: skip
CHLORIDE_IN_A_GRAM_OF_SALT = 606.6

# °C, bar of CO2, bar of H2S, mg of HCO3, g of NaCl, and the pH from PHREEQC 3.8.6 with
# pitzer.dat, run on input that gives the bicarbonate as alkalinity.
REFERENCE = [
    (25, 1, 0, 0, 0, 3.909),
    (25, 10, 0, 0, 0, 3.422),
    (60, 1, 0, 0, 0, 4.036),
    (25, 0, 1, 0, 0, 3.973),
    (25, 1, 1, 0, 0, 3.789),
    (25, 1, 0, 610, 0, 5.803),
    (60, 2, 0, 300, 35, 5.248),
    (80, 5, 0, 500, 50, 5.172),
    (80, 5, 0.5, 500, 50, 5.080),
    (80, 5, 0.5, 500, 200, 4.870),
    (120, 10, 1, 200, 100, 4.524),
]


def test_pren_matches_hand_calculation():
    assert pren(22, 3, 0.17) == pytest.approx(34.62)
    assert pren([18, 17], [0, 2]) == pytest.approx([18, 23.6])


@pytest.mark.parametrize("iron", [{}, {"Fe": 97.7}])
def test_mass_indices_match_hand_calculation_and_leave_out_iron(iron):
    assert element_mass_index(STEEL | iron) == pytest.approx(117.98, abs=0.01)
    assert nonmetal_ratio(STEEL | iron) == pytest.approx(0.08107, abs=1e-5)


def test_gas_ratio_survives_no_h2s():
    ratio = co2_h2s_ratio([2, 2, 2, 0, 0], [0.01, 1e-300, 0, 0, 1])
    assert ratio == pytest.approx([200, 1e6, 1e6, 1e6, 0])


def test_ph_matches_the_reference_brines():
    temperature, co2, h2s, bicarbonate, salt, expected = np.array(REFERENCE).T
    chloride = CHLORIDE_IN_A_GRAM_OF_SALT * salt
    ph = in_situ_ph(temperature, co2, h2s, bicarbonate=bicarbonate, chloride=chloride)
    assert ph == pytest.approx(expected, abs=0.002)


def test_ph_agrees_with_textbook_equilibria():
    # At 25 °C, Henry's constant is 0.0337 mol/(L·bar) and pK1 is 6.351; pK2 is 10.33.
    carbonic_acid = (6.351 - np.log10(0.0337 * 0.5)) / 2
    assert in_situ_ph(25, 0.5, bicarbonate=0) == pytest.approx(carbonic_acid, abs=0.01)
    assert in_situ_ph(25, bicarbonate=0) == pytest.approx(7, abs=0.01)
    assert in_situ_ph(25, bicarbonate=100) == pytest.approx((6.351 + 10.33) / 2, abs=0.1)


def test_ph_keeps_the_shape_and_order_of_its_arguments():
    ph = in_situ_ph([[60], [25]], [10, 1, 10], bicarbonate=0)
    assert ph.shape == (2, 3)
    assert ph[1] == pytest.approx([3.422, 3.909, 3.422], abs=0.002)
    assert in_situ_ph([], bicarbonate=0).shape == (0,)


def test_calcium_with_no_anion_given_is_taken_as_its_chloride():
    alone = in_situ_ph(60, 1, bicarbonate=0, calcium=4008)
    assert alone == pytest.approx(in_situ_ph(60, 1, bicarbonate=0, calcium=4008, chloride=7090))


@settings(max_examples=25)
@given(
    temperature=st.floats(0, 200),
    # At 0 °C, CO2 condenses at 35 bar, and more of it changes nothing.
    co2=st.floats(0.01, 23),
    bicarbonate=st.floats(0, 5_000),
    chloride=st.floats(0, 200_000),
    calcium=st.floats(0, 20_000),
)
def test_gas_lowers_the_ph_and_bicarbonate_raises_it(
    temperature, co2, bicarbonate, chloride, calcium
):
    base, more_co2, more_h2s, buffered = in_situ_ph(
        temperature,
        [co2, 1.5 * co2, co2, co2],
        [0, 0, co2 / 4, 0],
        bicarbonate=[bicarbonate] * 3 + [bicarbonate + 500],
        chloride=chloride,
        calcium=calcium,
    )
    assert max(more_co2, more_h2s) < base < buffered


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda: in_situ_ph("abc", 1, bicarbonate=0), "temperature must be numbers, in °C"),
        (lambda: in_situ_ph(333, 1, bicarbonate=0), "temperature must lie in 0–200 °C, got 333"),
        (lambda: in_situ_ph(25, [1, np.nan], bicarbonate=0), "co2_pressure .* got nan"),
        (lambda: in_situ_ph(25, 1, bicarbonate=-5), "bicarbonate .* mg/kg, got -5"),
        (lambda: in_situ_ph(25, 1, bicarbonate=0, chloride=np.inf), "chloride .* got inf"),
        (lambda: pren(180, 2), "chromium must lie in 0–100 mass %"),
        (lambda: element_mass_index({"CR": 1}), "Unknown element 'CR'. Did you mean 'Cr'"),
        (lambda: nonmetal_ratio({"C": 0.1, "Mn": [1, 0]}), "no metal but iron"),
    ],
)
def test_impossible_input_is_refused(call, message):
    with pytest.raises(DataError, match=message):
        call()
