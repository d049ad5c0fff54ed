import json
import os
import sys

import pytest

from symcorr import DataError
from symcorr.models.network import backend


@pytest.fixture
def machine(monkeypatch, tmp_path):
    """Sets up a machine with JAX and PyTorch where Keras is not yet imported."""

    def prepare(in_file=None, **environment):
        if in_file:
            (tmp_path / "keras.json").write_text(json.dumps({"backend": in_file}), encoding="utf-8")
        monkeypatch.setattr(os, "environ", {"KERAS_HOME": str(tmp_path), **environment})
        monkeypatch.setattr(backend, "find_spec", {"keras", "jax", "torch"}.__contains__)
        monkeypatch.delitem(sys.modules, "keras", raising=False)

    return prepare


@pytest.mark.parametrize(
    ("choice", "expected"),
    [
        ({}, "jax"),
        ({"in_file": "tensorflow"}, "jax"),
        ({"in_file": "torch"}, "torch"),
        ({"in_file": "jax", "KERAS_BACKEND": "torch"}, "torch"),
    ],
)
def test_jax_unless_the_user_has_chosen(machine, choice, expected):
    machine(**choice)
    backend.require_keras()
    assert os.environ["KERAS_BACKEND"] == expected


def test_a_chosen_back_end_that_is_missing_is_named(machine):
    machine(KERAS_BACKEND="tensorflow")
    with pytest.raises(DataError, match="set to use 'tensorflow', which is not installed"):
        backend.require_keras()
