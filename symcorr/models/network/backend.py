"""Loading Keras, on JAX unless the user has chosen another back end."""

import json
import os
import sys
from functools import cache
from importlib.util import find_spec
from pathlib import Path
from threading import Lock
from types import ModuleType

import numpy as np

from symcorr.errors import DataError

_loading = Lock()


def require_keras() -> None:
    """Refuse at once, before any long work, if Keras or its back end is not installed."""
    backend = os.environ.get("KERAS_BACKEND") or _configured()
    if not find_spec("keras") or (backend == "jax" and not find_spec("jax")):
        raise DataError(
            'A network needs Keras and JAX. In the folder of symcorr: pip install ".[deep]"'
        )
    if not find_spec(backend):
        raise DataError(
            f"Keras is set to use {backend!r}, which is not installed. Install it, or set the "
            "environment variable KERAS_BACKEND to jax."
        )
    # Worker processes inherit the choice.
    os.environ["KERAS_BACKEND"] = backend


@cache
def load_keras() -> ModuleType:
    """Import Keras."""
    with _loading:
        require_keras()
        # Importing JAX draws from NumPy's global generator, which is the user's.
        state = np.random.get_state()  # noqa: NPY002
        import keras

        np.random.set_state(state)  # noqa: NPY002
    return keras


def _configured() -> str:
    if keras := sys.modules.get("keras"):
        return keras.config.backend()
    file = Path(os.environ.get("KERAS_HOME", Path.home() / ".keras")) / "keras.json"
    named = file.exists() and json.loads(file.read_text(encoding="utf-8")).get("backend")
    # Keras writes "tensorflow" there on its first import, so that is nobody's choice.
    return named if named and named != "tensorflow" else "jax"
