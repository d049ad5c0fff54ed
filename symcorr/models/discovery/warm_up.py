"""What a worker imports while it waits for its first search: all but the kernel itself.

The kernel is left to the calling process, so that it is compiled only once.
"""

import numba

import symcorr.models.discovery.fitting  # noqa: F401

# Nearly all the time of loading a cached kernel goes into starting numba, which this does.
numba.njit(lambda: None)()
