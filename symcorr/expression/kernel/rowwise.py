"""Loops over rows for every operator, compiled from the table of operators.

Both dispatchers take ``(code, work, out, a, b, v, seed, n)``: the indices are rows of ``work``.
"""

from collections.abc import Callable
from types import FunctionType
from typing import Any

import numpy as np

from symcorr.expression import operators
from symcorr.expression.kernel import elementary
from symcorr.expression.kernel.elementary import jit
from symcorr.expression.operators import OPERATORS, Operator

Loop = Callable[..., None]

_VECTORISED: dict[Any, Any] = {
    np.exp: elementary.exp,
    np.log: elementary.log,
    np.power: elementary.power,
    operators.step: elementary.step,
}


def _value_loop(operator: Operator) -> Loop:
    value = _VECTORISED.get(operator.value, operator.value)

    def unary(code: int, work: Any, out: int, a: int, b: int, v: int, seed: int, n: int) -> None:
        for i in range(n):
            work[out, i] = value(work[a, i])

    def binary(code: int, work: Any, out: int, a: int, b: int, v: int, seed: int, n: int) -> None:
        for i in range(n):
            work[out, i] = value(work[a, i], work[b, i])

    return jit(unary if operator.arity == 1 else binary)


def _slope_loop(partial: Callable[..., Any]) -> Loop:
    fast = {slow.__name__: compiled for slow, compiled in _VECTORISED.items()}
    slope = elementary.inline(FunctionType(partial.__code__, partial.__globals__ | fast))

    def loop(code: int, work: Any, out: int, a: int, b: int, v: int, seed: int, n: int) -> None:
        for i in range(n):
            work[out, i] = work[seed, i] * slope(work[a, i], work[b, i], work[v, i])

    return jit(loop)


def _dispatcher(loops: dict[int, Loop]) -> Loop:
    """One compiled function that picks among the loops by a binary search on the code."""
    if len(loops) == 1:
        return next(iter(loops.values()))
    middle = sorted(loops)[len(loops) // 2]
    lower = _dispatcher({code: loop for code, loop in loops.items() if code < middle})
    upper = _dispatcher({code: loop for code, loop in loops.items() if code >= middle})

    def pick(code: int, work: Any, out: int, a: int, b: int, v: int, seed: int, n: int) -> None:
        if code < middle:
            lower(code, work, out, a, b, v, seed, n)
        else:
            upper(code, work, out, a, b, v, seed, n)

    return elementary.inline(pick)


#: Fills ``out`` with the operator's value; the code is its place in ``OPERATORS``.
apply_value = _dispatcher(dict(enumerate(map(_value_loop, OPERATORS.values()))))

#: Fills ``out`` with ``seed`` times a partial derivative; the code is 2 × place + operand.
apply_slope = _dispatcher(
    {
        2 * place + operand: _slope_loop(partial)
        for place, operator in enumerate(OPERATORS.values())
        for operand, partial in enumerate(operator.partials)
    }
)
