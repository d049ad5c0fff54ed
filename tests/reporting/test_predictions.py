import numpy as np
import pandas as pd

import symcorr
from symcorr.reporting.predictions import with_predictions


def test_a_column_of_the_table_is_never_replaced(law, coupons):
    result = with_predictions(law, coupons.assign(upper="mine"), 0.8)
    assert (result["upper"] == "mine").all()
    np.testing.assert_array_equal(
        result["upper (new)"], law.predict_interval(coupons, 0.8)["upper"]
    )


def test_a_pitting_model_gives_the_probability_of_pitting():
    tests = pd.DataFrame({"Cl": np.arange(20.0), "pitting": np.arange(20) >= 10})
    result = with_predictions(symcorr.fit_pitting(tests, cv=None, n_jobs=1), tests, 0.9)
    assert result["probability"].iloc[0] < 0.5 < result["probability"].iloc[-1]
