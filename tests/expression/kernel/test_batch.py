from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest

from symcorr.expression.tree import Constant, Variable

X = Variable("x")
LINE, POWER = Constant(1.0) * X + Constant(1.0), Constant(2.0) * X ** Constant(0.5)
ROWS = np.linspace(1, 9, 60)
NOISY = 3 * ROWS**0.6 + np.random.default_rng(0).normal(0, 0.3, 60)


@pytest.mark.parametrize("rows", [1, 7, 8, 9, 24, 25, 1000])
def test_each_formula_of_a_batch_has_its_own_values_and_slopes(traced, rows):
    x = np.linspace(1, 9, rows)
    values, slopes = traced([Constant(4.0), POWER, X, LINE], x=x)
    one, root = np.ones(rows), np.sqrt(x)
    np.testing.assert_allclose(values, [4 * one, 2 * root, x, x + 1], rtol=1e-13)
    np.testing.assert_allclose(slopes, [one, root, 2 * root * np.log(x), x, one], rtol=1e-13)


def test_each_formula_is_fitted_to_its_own_rows(fitted):
    parts = [(50, 60), (0, 45), (20, 23)]
    found, costs = fitted([LINE] * 3, NOISY, parts=parts, x=ROWS)
    for part, values, cost in zip(parts, found, costs, strict=True):
        line, (squares,), *_ = np.polyfit(ROWS[slice(*part)], NOISY[slice(*part)], 1, full=True)
        assert [*values, cost] == pytest.approx([*line, squares], rel=1e-6)


def test_a_fit_does_not_depend_on_the_formulas_before_it(fitted):
    spoilt = (Constant(2.0) - X) ** Constant(0.5) / Constant(0.0)
    (alone,), (cost,) = fitted([POWER], NOISY, x=ROWS)
    (*_, last), costs = fitted([spoilt, X, POWER], NOISY, x=ROWS)
    assert last.tolist() == alone.tolist()
    assert costs.tolist() == [np.inf, pytest.approx(np.sum((ROWS - NOISY) ** 2)), cost]


def test_threads_share_no_memory(fitted):
    def cost(scale):
        return fitted([POWER] * 300, scale * NOISY, x=ROWS)[1].tolist()

    with ThreadPoolExecutor(4) as threads:
        assert list(threads.map(cost, range(1, 9))) == list(map(cost, range(1, 9)))


def test_arrays_of_another_type_are_refused_rather_than_compiled_for(fitted):
    with pytest.raises(TypeError, match="No matching definition"):
        fitted([LINE], NOISY.astype(np.float32), x=ROWS)
