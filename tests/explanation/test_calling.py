import math

import numpy as np
import pytest

from symcorr import explain


def test_a_function_of_single_numbers_needs_no_arrays(digs):
    found = explain(lambda t, pH: math.log(t) + (1 if pH < 6 else 0), digs, max_rows=5)
    assert found.direction.to_dict() == {"t": "+", "pH": "-"}
    rows = found.data
    assert found.prediction.values == pytest.approx(np.log(rows["t"]) + (rows["pH"] < 6))
    assert explain(lambda t: math.exp(-t), digs, "effects").direction["t"] == "-"


def test_arguments_are_matched_by_name_or_else_by_the_order_of_inputs(digs):
    by_name = explain(lambda t, pH: t - pH, digs, "effects", inputs=["pH", "t"])
    assert by_name.direction.to_dict() == {"t": "+", "pH": "-"}
    by_order = explain(lambda up, down: up - down, digs, "effects", inputs=["pH", "t"])
    assert by_order.direction.to_dict() == {"pH": "+", "t": "-"}


def test_a_function_may_write_into_its_frame(digs):
    def in_days(d):
        d["t"] *= 365
        return d["t"] / d["pH"]

    found = explain(in_days, digs, "effects")
    assert found.data["t"].equals(digs["t"])
    assert found.prediction.to_numpy() == pytest.approx((365 * digs["t"] / digs["pH"]).to_numpy())
