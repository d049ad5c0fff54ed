from math import inf, log

import pytest

from symcorr.search.symbolic.prices import Prices


def test_a_plain_law_pays_for_its_factor_and_for_naming_its_input(pool_of, form):
    known, unknown = (
        pool_of("a", expected=signs).prices(form("2 * a^0.7")) for signs in ({"a": 0}, {})
    )
    assert known.total == pytest.approx(0.3 + log(2) + 2) and known.exotic == 0
    assert unknown.total == pytest.approx(known.total + 1)


def test_products_cost_less_than_sums_and_sums_less_than_nesting(pool_of, form):
    texts = ["2", "2 * a^0.7", "2 * a^0.7 * b^0.3", "2 * a^0.7 + 3 * b^0.3", "2 * log(3 + a^b)"]
    prices = pool_of("a").prices
    totals = [prices(form(text)).total for text in texts]
    assert totals == sorted(set(totals))


def test_a_given_formula_is_not_charged_for_being_exotic(pool_of, form):
    pool, wave = pool_of("a"), form("2 + sin(3 * a)")
    assert pool.prices(wave).exotic > 3 and Prices(pool.inputs, False, [wave])(wave).exotic == 0


@pytest.mark.parametrize("text", ["2 * a^0.7", "2 * log(a)", "2 / (3 + a^2)", "exp(b * a^0.5)"])
def test_a_bare_power_of_a_scale_with_an_arbitrary_zero_is_unaffordable(pool_of, form, text):
    assert pool_of("a", arbitrary=("a",)).prices(form(text)).total == inf
