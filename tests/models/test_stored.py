import json

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from hypothesis.extra.numpy import array_shapes, arrays
from pydantic import TypeAdapter, ValidationError

from symcorr.models.stored import CONFIG, Array, Formula

ARRAY, FORMULA = TypeAdapter(Array, config=CONFIG), TypeAdapter(Formula, config=CONFIG)


@settings(max_examples=30)
@given(arrays(st.sampled_from(["bool", "int16", "float32", "float64"]), array_shapes(min_side=0)))
def test_an_array_comes_back_bit_for_bit(array):
    twin = ARRAY.validate_python(json.loads(json.dumps(ARRAY.dump_python(array))))
    assert (twin.dtype, twin.shape, twin.tobytes()) == (array.dtype, array.shape, array.tobytes())


def test_an_array_is_little_endian_on_any_machine():
    assert ARRAY.dump_python(np.array([1], dtype=">i2")) == ("int16", (1,), "AQA=")


@pytest.mark.parametrize(
    ("entry", "message"),
    [(["int16", [2], "AQA="], "size that it states"), (["object", [1], "AQA="], "'float64'")],
)
def test_a_malformed_array_is_refused(entry, message):
    with pytest.raises(ValidationError, match=message):
        ARRAY.validate_python(entry)


@pytest.mark.parametrize(
    ("nodes", "message"),
    [
        ([["call", "tan"], ["variable", "t"]], "Unknown operator"),
        ([["call", "neg"]] * 5000 + [["number", 1]], "nests too deeply"),
        ([["call", "add"], ["number", 1]], "incomplete"),
        ([["number", 1], ["number", 2]], "left over"),
        ([["number", "NaN"]], "finite number"),
        ([["lookup", "coat", ["bare", "epoxy"], [1.0], "k"]], "one value for each level"),
    ],
)
def test_a_malformed_formula_is_refused(nodes, message):
    with pytest.raises(ValidationError, match=message):
        FORMULA.validate_python(nodes)
