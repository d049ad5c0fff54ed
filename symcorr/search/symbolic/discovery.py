"""The whole search: choose the loss, seed, and evolve."""

import random
from collections.abc import Sequence
from dataclasses import dataclass, replace
from itertools import chain, islice, zip_longest

import numpy as np

from symcorr.expression.tree import Constant, Node
from symcorr.search.sample import Sample
from symcorr.search.symbolic.evolution import evolve
from symcorr.search.symbolic.moves import Moves
from symcorr.search.symbolic.physics import Physics
from symcorr.search.symbolic.pool import Pool
from symcorr.search.symbolic.stepwise import ALL, PLAIN, RICH, climb

# Nats in favour of multiplicative scatter, which is the rule for a quantity that is never negative.
_LOG_PRIOR = 3.0
# How many of the best formulas are carried over to another loss.
_CARRIED = 100


@dataclass(frozen=True)
class Effort:
    """How long to search, in counts and not in seconds, so that a seed gives one answer.

    Attributes
    ----------
    evaluations
        The most formulas to fit after the plain seeds.
    branches
        How many other structures than the seed's, such as two mechanisms, to follow up.
    patience
        How many generations may pass with no gain.
    """

    evaluations: int
    branches: int
    patience: int


EFFORTS = {
    "quick": Effort(1_500, 1, 1),
    "normal": Effort(9_000, 9, 15),
    "thorough": Effort(60_000, 24, 200),
}


def seeded_pool(sample: Sample, physics: Physics, given: Sequence[Node] = ()) -> Pool:
    """A pool of the given formulas, and of a stepwise fit of plain factors and terms."""
    pool = Pool(sample, physics, given)
    middle = np.median if sample.loss == "huber" else np.mean
    pool.offer([Constant(float(middle(sample.target)) or 1.0)])
    climb(pool, pool.best, PLAIN)
    if seeds := pool.offer(given):
        climb(pool, next(pool.ranked(seeds)), PLAIN)
    return pool


def robust_pool(sample: Sample, physics: Physics, given: Sequence[Node]) -> Pool:
    """`seeded_pool` for Huber's loss, whose threshold must first come from a fit's residuals."""
    pool = seeded_pool(sample, physics, given)
    for _ in range(2):
        pilot = pool.best.formula
        pool = seeded_pool(pool.sample.rescaled(sample.residuals(pilot)), physics, given)
        for start in pool.offer([pilot]):
            climb(pool, start, PLAIN)
    return pool


def likelier_in_logs(logged: Pool, plain: Pool) -> bool:
    """Whether the scatter is multiplicative, from two seeded pools on the same rows."""
    for source, other in ((logged, plain), (plain, logged)):
        for start in other.offer([source.best.formula]):
            climb(other, start, PLAIN)
    return logged.best.length < plain.best.length + _LOG_PRIOR * plain.physics.non_negative


def reconsidered(pool: Pool, physics: Physics) -> Pool:
    """The pool, or one under the other loss if the formula now found is likelier under that.

    The seeds that chose the loss may have been too rough to show the scatter. Every target must
    be positive.
    """
    other_loss = "squared" if pool.sample.loss == "log" else "log"
    other = Pool(replace(pool.sample, loss=other_loss), physics, pool.given)
    other.offer([pool.best.formula])
    if other.best.length > pool.best.length - _LOG_PRIOR:
        return pool
    other.offer(candidate.formula for candidate in islice(pool.ranked(), _CARRIED))
    other.offer([Constant(float(np.mean(pool.sample.target)))])
    climb(other, other.best, ALL)
    return other


def explore(pool: Pool, effort: Effort, seed: int) -> None:
    """Go beyond a seeded pool's plain formulas: rarer factors, sums, and then evolution."""
    budget, seed_fit = pool.evaluations + effort.evaluations, pool.best
    bare = pool.offer(Moves(seed_fit.formula, pool).skeleton())
    # The right structure may need a few steps before it beats a product that is well patched.
    queues = []
    for root in dict.fromkeys([*bare, seed_fit]):
        moves = Moves(root.formula, pool)
        splits, others = moves.split(), chain(moves.bent(), moves.coupled())
        queues += [pool.ranked(pool.offer(formulas, root)) for formulas in (splits, others)]
    in_turn = filter(None, chain.from_iterable(zip_longest(*queues)))
    starts = list(islice(in_turn, effort.branches))
    climb(pool, seed_fit, ALL, budget)
    for start in dict.fromkeys(starts):
        climb(pool, start, RICH, budget - effort.evaluations // 4)
    climb(pool, pool.best, ALL, budget)
    evolve(pool, random.Random(seed), budget, effort.patience)
