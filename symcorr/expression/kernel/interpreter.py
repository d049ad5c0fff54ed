"""One tape over many rows: its values forwards, and its exact derivatives backwards.

Row ``j`` of the work array holds the values of node ``j``, and row ``len(nodes) + j`` the
derivative of the result by that node. Only the first ``n`` entries of a row are used.
"""

import numpy as np

from symcorr.expression.kernel.elementary import jit
from symcorr.expression.kernel.rowwise import apply_slope, apply_value
from symcorr.expression.kernel.tape import CONSTANT, LOOKUP, NUMBER, VARIABLE

Array = np.ndarray


@jit
def load(
    nodes: Array, numbers: Array, data: Array, first: np.int64, n: int, work: Array, varies: Array
) -> None:
    """Mark the nodes that vary with the constants, and fill the leaves that do not."""
    for j in range(len(nodes)):
        code, a, b = nodes[j, 0], nodes[j, 1], nodes[j, 2]
        varies[j] = varies[a] or varies[b] if code >= 0 else code in (CONSTANT, LOOKUP)
        if code in (VARIABLE, LOOKUP):
            # A lookup's level codes wait in the spare third of the work array.
            out, column = j if code == VARIABLE else 2 * len(nodes) + j, data[a, first:]
            for i in range(n):
                work[out, i] = column[i]
        elif code == NUMBER:
            for i in range(n):
                work[j, i] = numbers[b]


@jit
def forward(
    nodes: Array, values: Array, n: int, work: Array, varies: Array, fresh: np.bool_
) -> None:
    """Compute the nodes that vary with the constants, or all of them on a freshly loaded tape."""
    for j in range(len(nodes)):
        code, a, b = nodes[j, 0], nodes[j, 1], nodes[j, 2]
        if code == CONSTANT:
            value = values[b]
            for i in range(n):
                work[j, i] = value
        elif code == LOOKUP:
            for i in range(n):
                work[j, i] = values[b + int(work[2 * len(nodes) + j, i])]
        elif code >= 0 and (fresh or varies[j]):
            apply_value(code, work, j, a, b, j, j, n)


@jit
def backward(nodes: Array, count: int, n: int, work: Array, varies: Array, jacobian: Array) -> None:
    """Carry the root's seed down to the ``count`` constants, filling one Jacobian row for each."""
    size = len(nodes)
    for k in range(count):
        for i in range(n):
            jacobian[k, i] = 0.0
    for j in range(size - 1, -1, -1):
        code, a, b, seed = nodes[j, 0], nodes[j, 1], nodes[j, 2], size + j
        # 0 × ∞ arises where the value does not move at all, as for t^b at t = 0.
        if code == CONSTANT:
            for i in range(n):
                jacobian[b, i] += work[seed, i] if abs(work[seed, i]) < np.inf else 0.0
        elif code == LOOKUP:
            for i in range(n):
                if abs(work[seed, i]) < np.inf:
                    jacobian[b + int(work[2 * size + j, i]), i] += work[seed, i]
        elif code >= 0:
            if varies[a]:
                apply_slope(2 * code, work, size + a, a, b, j, seed, n)
            if b != a and varies[b]:
                apply_slope(2 * code + 1, work, size + b, a, b, j, seed, n)
