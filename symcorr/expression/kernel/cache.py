"""Compiling the kernel once for each state of its source.

numba renews a function's cache only when the function's own file changes. The kernel is built from
several files, so an upgrade or a new operator would otherwise run old code on new tapes.
"""

from contextlib import suppress
from hashlib import sha256
from pathlib import Path
from typing import Any

from numba import typeof

from symcorr.expression import operators

SOURCES = [*sorted(Path(__file__).parent.glob("*.py")), Path(operators.__file__)]


def compile_cached(function: Any, *example: Any) -> None:
    """Compile a numba function for the example's types and no others, or load it."""
    digest = sha256(b"".join(path.read_bytes() for path in SOURCES)).hexdigest()
    # numba names the cache's files after the function.
    function.py_func.__qualname__ += f"_{digest[:16]}"
    with suppress(RuntimeError):  # No folder is writable: the kernel works, uncached.
        function.enable_caching()
    function.compile(tuple(map(typeof, example)))
    function.disable_compile()
