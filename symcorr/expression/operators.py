"""Every operator, defined once: its value, derivatives, bounds and printed forms."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy import cos, heaviside, log, power, sin

from symcorr.expression import interval

LN10 = float(log(10.0))


@dataclass(frozen=True)
class Operator:
    """One operation of formula text.

    Attributes
    ----------
    value
        The NumPy function that computes it.
    partials
        The derivative by each operand, as a function of the operands ``a`` and ``b`` and the
        result ``v``. The kernel compiles these for numbers; called on trees they build trees.
    bounds
        Its interval arithmetic.
    """

    name: str
    value: Callable[..., Any]
    partials: tuple[Callable[[Any, Any, Any], Any], ...]
    bounds: Callable[..., interval.Interval]

    @property
    def arity(self) -> int:
        return len(self.partials)


def step(a: Any) -> Any:
    """One from zero upwards, and zero below."""
    return heaviside(a, 1.0)


OPERATORS = {
    operator.name: operator
    for operator in [
        Operator(
            "add",
            np.add,
            (lambda a, b, v: 1.0, lambda a, b, v: 1.0),
            interval.rising(np.add),
        ),
        Operator(
            "sub",
            np.subtract,
            (lambda a, b, v: 1.0, lambda a, b, v: -1.0),
            interval.subtract,
        ),
        Operator(
            "mul",
            np.multiply,
            (lambda a, b, v: b, lambda a, b, v: a),
            interval.multiply,
        ),
        Operator(
            "div",
            np.divide,
            (lambda a, b, v: 1.0 / b, lambda a, b, v: -v / b),
            interval.divide,
        ),
        Operator(
            "pow",
            np.power,
            (lambda a, b, v: b * power(a, b - 1.0), lambda a, b, v: v * log(a)),
            interval.power,
        ),
        Operator("neg", np.negative, (lambda a, b, v: -1.0,), interval.negate),
        Operator("exp", np.exp, (lambda a, b, v: v,), interval.rising(np.exp)),
        Operator("log", np.log, (lambda a, b, v: 1.0 / a,), interval.rising(np.log)),
        Operator("log10", np.log10, (lambda a, b, v: 1.0 / (LN10 * a),), interval.rising(np.log10)),
        Operator("sqrt", np.sqrt, (lambda a, b, v: 0.5 / v,), interval.rising(np.sqrt)),
        Operator("abs", np.abs, (lambda a, b, v: 2.0 * step(a) - 1.0,), interval.absolute),
        Operator(
            "min",
            np.minimum,
            (lambda a, b, v: step(b - a), lambda a, b, v: 1.0 - step(b - a)),
            interval.rising(np.minimum),
        ),
        Operator(
            "max",
            np.maximum,
            (lambda a, b, v: step(a - b), lambda a, b, v: 1.0 - step(a - b)),
            interval.rising(np.maximum),
        ),
        Operator("sin", np.sin, (lambda a, b, v: cos(a),), interval.sine),
        Operator("cos", np.cos, (lambda a, b, v: -sin(a),), interval.cosine),
        Operator(
            "atan", np.arctan, (lambda a, b, v: 1.0 / (1.0 + a * a),), interval.rising(np.arctan)
        ),
        Operator("step", step, (lambda a, b, v: 0.0,), interval.rising(step)),
    ]
}
