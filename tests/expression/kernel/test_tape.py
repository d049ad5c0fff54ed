import numpy as np

from symcorr.expression.kernel.tape import CODES, CONSTANT, NUMBER, VARIABLE, flatten
from symcorr.expression.tree import Constant, Variable

A, X = Constant(31.4, "A"), Variable("x")


def test_operands_come_first_and_a_name_has_one_slot_in_each_formula():
    tapes = flatten([-A, A * X**2 + A], {"x": 4})
    assert tapes.nodes[2:].tolist() == [
        [CONSTANT, 0, 0],
        [VARIABLE, 4, 0],
        [NUMBER, 0, 0],
        [CODES["pow"], 1, 2],
        [CODES["mul"], 0, 3],
        [CONSTANT, 0, 0],
        [CODES["add"], 4, 5],
    ]
    assert tapes.spans.tolist() == [[0, 2, 0, 1], [2, 9, 1, 2]]


def test_a_repeated_tape_leaves_the_population_untouched():
    population = np.array([[1.0, 2.0], [3.0, 4.0]])
    tapes = flatten([A * X ** Constant(0.5)], {"x": 0}).repeated(population)
    tapes.values[:] *= 10
    np.testing.assert_array_equal(tapes.values_by_formula(), 10 * population)
