"""A quick stand-in for the in-situ pH, which at a millisecond a brine would make SHAP take hours."""

from copy import copy
from dataclasses import dataclass, replace

import numpy as np
import pandas as pd
from scipy.interpolate import RBFInterpolator

from symcorr.explanation.predictors import Predictor
from symcorr.models.descriptors import Descriptor
from symcorr.models.model import Model
from symcorr.models.summary import number

_SLOW = "in-situ pH"
_MOST_ROWS, _MIXES, _CHECKS = 2000, 1000, 100


@dataclass(frozen=True)
class _Interpolated(Descriptor):
    """The descriptor between known values. ``scales`` is where each source turns logarithmic."""

    scales: pd.Series
    spline: RBFInterpolator

    def compute(self, frame: pd.DataFrame) -> np.ndarray:
        return self.spline(_coordinates(frame, self.scales))


def with_quick_ph(
    predictor: Predictor, rows: pd.DataFrame, background: pd.DataFrame
) -> tuple[Predictor, list[str]]:
    """The predictor with its pH interpolated, and a note of the error; or else as it is.

    The pH stays exact in the table's own rows, so contributions add up to the true predictions.
    """
    model = predictor.model
    if not isinstance(model, Model) or _SLOW not in set(model.used) - set(model.inputs):
        return predictor, []
    exact = next(each for each in model.descriptors if each.name == _SLOW)
    real = pd.concat([predictor.conform(each) for each in (background, rows)])[list(exact.sources)]
    real = real.drop_duplicates().head(_MOST_ROWS)
    generator = np.random.default_rng(0)
    mixes = pd.DataFrame({n: generator.choice(x, _MIXES + _CHECKS) for n, x in real.items()})
    checks, known = mixes.head(_CHECKS), pd.concat([real, mixes.tail(_MIXES)]).drop_duplicates()
    if len(known) < _CHECKS:
        return predictor, []  # So few brines recur, and each is worked out once a call.

    varying = real.loc[:, real.nunique() > 1].abs()
    scales = varying[varying > 0].quantile(0.05)
    spline = RBFInterpolator(_coordinates(known, scales), exact.compute(known), kernel="cubic")
    quick, stand_in = copy(model), _Interpolated(exact.name, exact.readings, scales, spline)
    quick.descriptors = tuple(stand_in if each is exact else each for each in model.descriptors)
    error = np.sqrt(np.mean((stand_in.compute(checks) - exact.compute(checks)) ** 2))
    note = f"Between the rows, the {_SLOW} is interpolated, with an error of {number(error, 1)}."
    return replace(predictor, compute=quick.compute), [note]


def _coordinates(frame: pd.DataFrame, scales: pd.Series) -> np.ndarray:
    return np.arcsinh(frame[scales.index].to_numpy() / scales.to_numpy())
