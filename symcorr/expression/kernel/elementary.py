"""Exponentials and logarithms without branches or library calls, so that loops over them vectorise.

They are good to about 1e-15, and overflow, poles and NaN come out as NumPy's do.
"""

import math
from typing import Any

import numpy as np
from numba import njit, types
from numba.extending import intrinsic

# x/0 must spoil one candidate, not end the search. Full fastmath would hide infinities.
jit = njit(error_model="numpy", fastmath={"contract"})
inline = njit(error_model="numpy", fastmath={"contract"}, forceinline=True)

_LN2_HIGH, _LN2_LOW = 6.93147180369123816490e-01, 1.90821492927058770002e-10
# Adding this rounds a float to a whole number, and leaves that number in its lowest bits.
_ROUNDER = 1.5 * 2.0**52
_ROUNDER_BITS = int(np.float64(_ROUNDER).view(np.int64))
_ROOT_HALF_BITS = int(np.sqrt(0.5).view(np.int64))
_EXP_SERIES = tuple(1 / math.factorial(k) for k in range(12, -1, -1))
_ATANH_SERIES = tuple(2 / k for k in range(19, 0, -2))


def _bitcast(context: Any, value: Any) -> Any:
    """The bits of a float as an integer, or of an integer as a float."""
    other = types.int64 if value == types.float64 else types.float64

    def generate(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        return builder.bitcast(args[0], context.get_value_type(other))

    return other(value), generate


_recast: Any = intrinsic(_bitcast)


@inline
def exp(x: float) -> float:
    rounded = x * (1 / _LN2_HIGH) + _ROUNDER
    twos = rounded - _ROUNDER
    rest = x - twos * _LN2_HIGH - twos * _LN2_LOW
    series = 0.0
    for coefficient in _EXP_SERIES:
        series = series * rest + coefficient
    result = series * _recast((_recast(rounded) + 1023) << 52)
    result = np.inf if x > 709.0 else result
    return 0.0 if x < -708.0 else result


@inline
def log(x: float) -> float:
    whole = (_recast(x) - _ROOT_HALF_BITS) >> 52
    mantissa = _recast(_recast(x) - (whole << 52))
    twos = _recast(whole + _ROUNDER_BITS) - _ROUNDER
    ratio = (mantissa - 1.0) / (mantissa + 1.0)
    square = ratio * ratio
    series = 0.0
    for coefficient in _ATANH_SERIES:
        series = series * square + coefficient
    result = twos * _LN2_HIGH + (ratio * series + twos * _LN2_LOW)
    result = result if x < np.inf else x
    result = -np.inf if x == 0.0 else result
    return np.nan if x < 0.0 else result


@inline
def power(a: float, b: float) -> float:
    size = 1.0 if b == 0.0 else exp(b * log(abs(a)))
    signed = size if np.floor(0.5 * b) == 0.5 * b else -size
    signed = signed if np.floor(b) == b else np.nan
    return signed if a < 0.0 else size


@inline
def step(a: float) -> float:
    result = 1.0 if a >= 0.0 else a
    return 0.0 if a < 0.0 else result
