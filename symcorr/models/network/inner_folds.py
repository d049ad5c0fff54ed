"""Trying a recipe on sites held out of the training rows."""

from dataclasses import dataclass
from typing import Self

import numpy as np
from scipy.special import huber
from sklearn.model_selection import GroupKFold

from symcorr.models.intervals import site_weights
from symcorr.models.network.baseline import Baseline, Rows
from symcorr.models.network.layers import output
from symcorr.models.network.recipe import Recipe
from symcorr.models.network.training import Examples, train
from symcorr.search.sample import HUBER_TUNING

#: A quarter of the training rows is the validation set of the paper's 6:2:2 split.
FOLDS = 4

# In batches, not epochs: a small table needs many passes, and a large one less than one.
LENGTHS = (60, 180, 540, 1620, 4860)
_LEAST_GAIN = 0.05


@dataclass(frozen=True)
class InnerFold:
    """Training and held-out examples. Their encodings and skip come from the first alone.

    ``weight`` is that of each held-out row, and ``scatter`` the unit of the examples' targets.
    """

    training: Examples
    held_out: Examples
    scatter: float
    weight: np.ndarray
    seed: tuple[int, int]

    @classmethod
    def all_of(cls, rows: Rows, recipe: Recipe, seed: int) -> list[Self]:
        """Hold out each quarter of the sites in turn; of the rows, if there is only one site."""
        units = rows.sites if len(set(rows.sites)) > 1 else np.arange(len(rows.y))
        splitter = GroupKFold(min(FOLDS, len(set(units))), shuffle=True, random_state=seed)
        weights, folds = site_weights(units), []
        for number, (kept, held) in enumerate(splitter.split(units, groups=units)):
            baseline = Baseline.fit(rows.subset(kept), recipe)
            training, held_out = (baseline.examples(rows.subset(part)) for part in (kept, held))
            folds.append(cls(training, held_out, baseline.scatter, weights[held], (seed, number)))
        return folds

    def outputs(self, recipe: Recipe, steps: int, widest: Recipe | None = None) -> np.ndarray:
        """Train one network, and give its output for the held-out rows."""
        weights = train(self.training, recipe, steps, np.random.default_rng(self.seed), widest)
        return output(weights, self.held_out.sequences, recipe)

    def loss(self, outputs: np.ndarray) -> float:
        """The squared (or Huber) error on the loss's scale, summed over sites of equal weight."""
        miss = abs(self.held_out.target - outputs)
        losses = 2 * huber(HUBER_TUNING, miss) if self.held_out.robust else miss**2
        return float(self.weight @ losses * self.scatter**2)


def mean_loss(folds: list[InnerFold], outputs: list[np.ndarray]) -> float:
    """The loss of the average held-out site."""
    total = sum(each.loss(given) for each, given in zip(folds, outputs, strict=True))
    return total / sum(float(each.weight.sum()) for each in folds)


def best_share(folds: list[InnerFold], outputs: list[np.ndarray]) -> tuple[float, float]:
    """The lowest mean loss that applying a share of the outputs gives, and that share."""
    return min(
        (mean_loss(folds, [share * given for given in outputs]), share)
        for share in (tenths / 10 for tenths in range(11))
    )


def plan_training(folds: list[InnerFold], recipe: Recipe) -> tuple[int, float]:
    """How many batches to train for, and what share of the network's correction to apply.

    Training is tripled for as long as that helps at held-out sites. The share is zero where the
    network only learns the quirks of the sites that it saw.
    """
    lowest, plan = np.inf, (LENGTHS[0], 0.0)
    for steps in LENGTHS:
        loss, share = best_share(folds, [each.outputs(recipe, steps) for each in folds])
        if not loss < (1 - _LEAST_GAIN) * lowest:
            break
        lowest, plan = loss, (steps, share)
    return plan
