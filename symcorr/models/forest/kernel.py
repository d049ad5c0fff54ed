"""The compiled walk down a forest's trees. It checks no index: `Forest` has done so."""

from contextlib import suppress

import numba
import numpy as np

from symcorr.models.forest.arrays import LEAF, Tree


@numba.njit(nogil=True)
def add_leaves(tree: Tree, matrix: np.ndarray, total: np.ndarray) -> None:
    """Add to each row's total the value of the leaf that the row falls in."""
    for row in range(len(matrix)):
        node = 0
        while tree.left[node] != LEAF:
            below = matrix[row, tree.feature[node]] <= tree.threshold[node]
            node = tree.left[node] if below else tree.right[node]
        total[row] += tree.value[node]


with suppress(RuntimeError):  # In a read-only install, it is compiled anew in each process.
    add_leaves.enable_caching()
