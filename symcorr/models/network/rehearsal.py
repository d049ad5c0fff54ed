"""Trying a recipe on sites held out of the training rows."""

from dataclasses import dataclass
from typing import Self

import numpy as np
from scipy.special import huber
from sklearn.model_selection import GroupKFold

from symcorr.models.network.baseline import Baseline, Rows
from symcorr.models.network.layers import output
from symcorr.models.network.recipe import Recipe
from symcorr.models.network.training import HUBER, Lesson, train

#: A quarter of the training rows is the validation set of the paper's 6:2:2 split.
FOLDS = 4

# In batches, not epochs: a small table needs many passes, and a large one less than one.
LENGTHS = (60, 180, 540, 1620, 4860)
_LEAST_GAIN = 0.05


@dataclass(frozen=True)
class Rehearsal:
    """One inner fold. Its encodings and skip come from the ``lesson`` rows alone."""

    lesson: Lesson
    exam: Lesson
    scatter: float
    weight: np.ndarray
    seed: tuple[int, int]

    @classmethod
    def all_of(cls, rows: Rows, recipe: Recipe, seed: int) -> list[Self]:
        """Hold out each quarter of the sites in turn; of the rows, if there is only one site."""
        units = rows.sites if len(set(rows.sites)) > 1 else np.arange(len(rows.y))
        _, codes, sizes = np.unique(units, return_inverse=True, return_counts=True)
        splitter = GroupKFold(min(FOLDS, len(sizes)), shuffle=True, random_state=seed)
        rehearsals = []
        for number, (taught, held) in enumerate(splitter.split(codes, groups=codes)):
            baseline = Baseline.fit(rows.subset(taught), recipe)
            lesson, exam = (baseline.lesson(rows.subset(part)) for part in (taught, held))
            weight = 1 / sizes[codes[held]]
            rehearsals.append(cls(lesson, exam, baseline.scatter, weight, (seed, number)))
        return rehearsals

    def answers(self, recipe: Recipe, steps: int, frame: Recipe | None = None) -> np.ndarray:
        """Train one network on the lesson, and give its output for the held-out rows."""
        weights = train(self.lesson, recipe, steps, np.random.default_rng(self.seed), frame)
        return output(weights, self.exam.sequences, recipe)

    def loss(self, answers: np.ndarray) -> float:
        """The squared (or Huber) error on the loss's scale, summed over sites of equal weight."""
        miss = abs(self.exam.target - answers)
        losses = 2 * huber(HUBER, miss) if self.exam.robust else miss**2
        return float(self.weight @ losses * self.scatter**2)


def mean_loss(rehearsals: list[Rehearsal], answers: list[np.ndarray]) -> float:
    """The loss of the average held-out site."""
    total = sum(each.loss(given) for each, given in zip(rehearsals, answers, strict=True))
    return total / sum(float(each.weight.sum()) for each in rehearsals)


def best_share(rehearsals: list[Rehearsal], answers: list[np.ndarray]) -> tuple[float, float]:
    """The lowest mean loss that applying a share of the answers gives, and that share."""
    return min(
        (mean_loss(rehearsals, [share * given for given in answers]), share)
        for share in (tenths / 10 for tenths in range(11))
    )


def plan_training(rehearsals: list[Rehearsal], recipe: Recipe) -> tuple[int, float]:
    """How many batches to train for, and what share of the network's correction to apply.

    Training is tripled for as long as that helps at held-out sites. The share is zero where the
    network only learns the quirks of the sites that it saw.
    """
    lowest, plan = np.inf, (LENGTHS[0], 0.0)
    for steps in LENGTHS:
        loss, share = best_share(rehearsals, [each.answers(recipe, steps) for each in rehearsals])
        if not loss < (1 - _LEAST_GAIN) * lowest:
            break
        lowest, plan = loss, (steps, share)
    return plan
