"""LIME: two linear surrogates for each row, since a slope and a contribution are different things.

One is fitted to small moves around the row, and gives slopes. The other is fitted to copies of the
row with some inputs set to their typical values, and gives contributions. Neither leaves the range
of the data, and every row uses the same draws, so its result does not depend on the others.
"""

from dataclasses import dataclass

import numpy as np
from sklearn import config_context
from sklearn.linear_model import Ridge

from symcorr.explanation.subject import Findings, Subject

# The size of the moves, over the local scatter of the data. Trees are flat between their splits,
# so their slopes show only over a wider span.
_NARROW, _WIDE = 0.02, 0.5
_SMOOTH_FIT = 0.97
_SHARE_KEPT = 0.6
_TRIAL_ROWS, _TRIAL_SEEDS = 8, 4


def local_surrogates(subject: Subject, samples: int, seed: int) -> Findings:
    """Fit both surrogates to every row, and repeat a few rows to see how much the seed matters."""
    trials = subject.background[:: -(-len(subject.background) // _TRIAL_ROWS)]
    narrow = _Neighbourhood.drawn(subject, samples, seed, _NARROW)
    first = [narrow.explain(row) for row in trials]
    width = _NARROW if np.median([each.fit for each in first]) >= _SMOOTH_FIT else _WIDE
    others = [
        _Neighbourhood.drawn(subject, samples, seed + n, width) for n in range(1, _TRIAL_SEEDS)
    ]
    repeats = [first, *([other.explain(row) for row in trials] for other in others)]
    variance = np.var([[each.parts for each in run] for run in repeats], axis=0, ddof=1)

    neighbourhood = _Neighbourhood.drawn(subject, samples, seed, width)
    found = [neighbourhood.explain(row) for row in subject.each_row()]
    parts = np.array([each.parts for each in found])
    return Findings(
        importance=np.abs(parts).mean(axis=0),
        spread=np.sqrt(variance.mean(axis=0)),
        measure="mean size of the LIME contribution",
        note=f"LIME's slopes span about {width:.0%} of the data's scatter around each row. "
        "Its baseline is the prediction at the mean inputs and the commonest levels.",
        contributions=parts,
        baseline=float(subject.predict(neighbourhood.typical)),
        slopes=np.array([each.slopes for each in found]),
        fit=np.array([each.fit for each in found]),
    )


@dataclass(frozen=True)
class _Surrogates:
    parts: np.ndarray
    slopes: np.ndarray
    fit: float


@dataclass(frozen=True)
class _Neighbourhood:
    """The draws that every row shares. The first of each kind is the row itself."""

    subject: Subject
    moves: np.ndarray
    kept: np.ndarray
    typical: np.ndarray
    ordered: np.ndarray

    @classmethod
    def drawn(cls, subject: Subject, samples: int, seed: int, width: float) -> "_Neighbourhood":
        generator = np.random.default_rng(seed)
        count = len(subject.names)
        pairs = max(samples // 4, 4 * count)
        # Opposite moves cancel the curvature, which would otherwise leak into the slopes.
        moves = width * generator.standard_normal((pairs, count))
        kept = generator.random((2 * pairs, count)) < _SHARE_KEPT
        kept[0] = True
        typical = subject.background.mean(axis=0)
        for column in np.flatnonzero(subject.discrete):
            levels, counts = np.unique(subject.background[:, column], return_counts=True)
            typical[column] = levels[counts.argmax()]
        moves = np.vstack([np.zeros(count), moves, -moves])
        return cls(subject, moves, kept, typical, np.sort(subject.background, axis=0))

    def explain(self, row: np.ndarray) -> _Surrogates:
        scale = self._scatter(row)
        near = np.clip(
            row + self.moves * scale,
            np.minimum(self.ordered[0], row),
            np.maximum(self.ordered[-1], row),
        )
        found = self.subject.predict(np.vstack([near, np.where(self.kept, row, self.typical)]))
        parts, _ = _surrogate(self.kept * (row != self.typical), found[len(near) :])

        span = np.where(scale > 0, scale * self.moves.std(), np.nan)
        weights, fit = _surrogate(np.nan_to_num((near - row) / span), found[: len(near)])
        slopes = weights / span
        for column in np.flatnonzero(self.subject.discrete & ~self.subject.category):
            slopes[column] = self._step_slope(row, column)
        return _Surrogates(parts, slopes, fit)

    def _scatter(self, row: np.ndarray) -> np.ndarray:
        """The span of the nearest two fifths of each column: small where skewed values crowd."""
        last = len(self.ordered) - 1
        rank = (self.ordered < row).sum(axis=0) + (self.ordered == row).sum(axis=0) / 2
        ends = np.clip(np.rint([rank - last / 5, rank + last / 5]), 0, last).astype(int)
        low, high = np.take_along_axis(self.ordered, ends, axis=0)
        overall = self.ordered.std(axis=0)
        scatter = np.where(high > low, np.minimum(high - low, overall), overall)
        return np.where(self.subject.discrete, 0.0, scatter)

    def _step_slope(self, row: np.ndarray, column: int) -> float:
        """The slope between the neighbouring values of a flag or a code, which has no others."""
        levels = np.union1d(self.ordered[:, column], row[column])
        at = np.searchsorted(levels, row[column])
        ends = levels[[max(at - 1, 0), min(at + 1, len(levels) - 1)]]
        if ends[0] == ends[1]:
            return np.nan
        low, high = self.subject.predict(
            np.where(np.arange(len(row)) == column, ends[:, None], row)
        )
        return (high - low) / (ends[1] - ends[0])


def _surrogate(features: np.ndarray, found: np.ndarray) -> tuple[np.ndarray, float]:
    """The weights and R² of lime's fit around the first sample, with no input dropped or shrunk."""
    from lime.lime_base import LimeBase

    count = features.shape[1]
    if np.ptp(found) == 0:
        return np.zeros(count), 1.0
    lime = LimeBase(lambda distance: np.exp(-(distance**2) / count), random_state=0)
    with config_context(assume_finite=True, skip_parameter_validation=True):
        _, weights, fit, _ = lime.explain_instance_with_data(
            features.astype(float),
            found[:, None],
            np.linalg.norm(features - features[0].astype(float), axis=1),
            label=0,
            num_features=count,
            feature_selection="none",
            model_regressor=Ridge(alpha=1e-9),
        )
    return np.array([weight for _, weight in sorted(weights)]), fit
