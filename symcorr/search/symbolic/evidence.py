"""How many nats a formula's errors and constants take to describe, with the site as the unit.

Errors are modelled as a part that a site's rows share plus a part of each row's own, in whichever
proportion describes them best.
"""

from typing import NamedTuple

import numpy as np

from symcorr.expression.tree import Node
from symcorr.search.sample import Sample
from symcorr.search.symbolic.physics import P

#: The shares of the error's variance that a site's rows may have in common.
CORRELATIONS = np.array([0.0, 0.1, 0.25, 0.4, 0.55, 0.7, 0.8, 0.9, 0.95])
# Rows of a site share more than an offset (a slope, a method), so m of them count as m to this power.
_ROW_EXPONENT = P["temper"]
# What a constant is expected to change the target by, as a share of the target's spread.
_EFFECT = P["tau"]
# Errors below this share of the target's spread are rounding, and no formula gains by them.
_EXACT = 1e-7


class Verdict(NamedTuple):
    """One entry a formula: nats for its errors and for its constants, and its sites' correlation."""

    misfit: np.ndarray
    per_constant: np.ndarray
    roughness: np.ndarray


class Evidence:
    """Weighs formulas by their predictions on one sample. Lengths compare across losses."""

    def __init__(self, sample: Sample) -> None:
        self.sample = sample
        self.grouped = 1 < len(sample.counts) < len(sample)
        counts = sample.counts if self.grouped else np.ones(len(sample))
        self.worth = counts**_ROW_EXPONENT
        self.rows = self.worth.sum()
        self.spread = float(np.std(sample.response)) or 1.0
        self.correlations = CORRELATIONS if self.grouped else CORRELATIONS[:1]
        inflation = 1 + np.outer(self.worth, self.correlations / (1 - self.correlations))
        self.between = self.worth[:, None] / inflation
        self.within = (self.worth - 1) / np.maximum(counts - 1, 1)
        self.volume = 0.5 * np.log(inflation).sum(axis=0) + self.rows * np.log(self.spread)
        if sample.loss == "log":
            self.volume += np.repeat(self.worth / counts, counts.astype(int)) @ sample.response

    def __call__(self, predictions: np.ndarray, constants: np.ndarray) -> Verdict:
        """Weigh formulas from their predictions (formulas × rows) and numbers of constants."""
        with np.errstate(all="ignore"):
            squares = self._squares(predictions) + self.rows * _EXACT**2
            misfits = 0.5 * self.rows * np.log(squares / self.rows) + self.volume
            best = np.argmin(misfits, axis=1)
            chosen = np.arange(len(best)), best
            variance = squares[chosen] / (self.rows - constants)
            # A constant costs the digits that the data can tell apart within its expected effect.
            information = self.between.sum(axis=0)[best] * _EFFECT**2 / variance
            each = 0.5 * np.log1p(information)
            misfit = misfits[chosen] + 0.5 * self.rows * np.log(self.rows / (self.rows - constants))
        usable = np.isfinite(misfit) & (constants <= max(2, self.rows / 2))
        return Verdict(
            np.where(usable, misfit - constants / 2, np.inf),
            np.where(usable, each, 0.0),
            np.sqrt(np.fmin(1, variance / (1 - self.correlations[best]))),
        )

    def fragility(self, formula: Node) -> float:
        """How much the constants rest on single sites: the excess error expected at new ones."""
        sample = self.sample
        jacobian = sample.linearise(formula)[1]
        with np.errstate(all="ignore"):
            jacobian = np.nan_to_num(jacobian / np.linalg.norm(jacobian, axis=0), posinf=0, neginf=0)
        basis, sizes, _ = np.linalg.svd(jacobian, full_matrices=False)
        basis = basis[:, sizes > 1e-7]
        leverages = np.sum(basis**2, axis=1)
        if self.grouped:
            totals = np.add.reduceat(leverages, sample.starts)
            heavy = (totals > 0.2) & (sample.counts > 1)
            leverages = np.concatenate([totals[~heavy]] + [np.linalg.svd(basis[sample.sites == site], compute_uv=False) ** 2 for site in np.flatnonzero(heavy)])
        return P["lever"] * float(np.sum(leverages**2 / (1.02 - leverages)))

    def _squares(self, predictions: np.ndarray) -> np.ndarray:
        """The generalised sum of squares of each formula under each correlation."""
        sample = self.sample
        residuals = (np.log(predictions) if sample.loss == "log" else predictions) - sample.response
        if sample.loss == "huber":
            residuals = sample.soften(residuals)[0]
        residuals /= self.spread
        if not self.grouped:
            return np.einsum("fr,fr->f", residuals, residuals)[:, None]
        means = np.add.reduceat(residuals, sample.starts, axis=1) / sample.counts
        deviations = (residuals - means[:, sample.sites]) ** 2
        within = np.einsum("fr,r->f", deviations, self.within[sample.sites])
        return within[:, None] + np.einsum("fs,sc->fc", means**2, self.between)
