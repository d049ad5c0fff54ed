"""The whole search: choose the loss, seed, evolve, and conclude."""

import random
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from itertools import islice
from math import inf

import numpy as np

from symcorr.expression.tree import Constant, Node, with_values
from symcorr.search.polish import polish
from symcorr.search.sample import Sample
from symcorr.search.symbolic.evolution import evolve
from symcorr.search.symbolic.moves import Moves
from symcorr.search.symbolic.physics import Physics
from symcorr.search.symbolic.pool import Candidate, Pool
from symcorr.search.symbolic.stepwise import ALL, PLAIN, RICH, climb

# Nats in favour of multiplicative scatter, which is the rule for a quantity that is never negative.
_LOG_PRIOR = 3.0
# The most nats of fit that rounding an exponent to a simple one may cost.
_ROUNDING = 1.5
# How many nodes larger than the chosen formula the front goes.
_FRONT_REACH = 12


@dataclass(frozen=True)
class Effort:
    """How long to search, in counts and not in seconds, so that a seed gives one answer.

    Attributes
    ----------
    evaluations
        The most formulas to fit after the plain seeds.
    splits
        How many ways of parting the seed into two mechanisms to follow up.
    patience
        How many generations may pass with no gain.
    """

    evaluations: int
    splits: int
    patience: int


EFFORTS = {
    "quick": Effort(1_500, 1, 1),
    "normal": Effort(9_000, 4, 20),
    "thorough": Effort(60_000, 12, 200),
}


def seeded_pool(sample: Sample, physics: Physics, given: Sequence[Node] = ()) -> Pool:
    """A pool of the given formulas, and of a stepwise fit of plain factors and terms."""
    pool = Pool(sample, physics, given)
    pool.offer([Constant(float(np.mean(sample.target)) or 1.0)])
    climb(pool, pool.best, PLAIN)
    if seeds := pool.offer(given):
        climb(pool, next(pool.ranked(seeds)), PLAIN)
    return pool


def robust_pool(sample: Sample, physics: Physics, given: Sequence[Node]) -> Pool:
    """`seeded_pool` for Huber's loss, whose threshold must first come from a fit's residuals."""
    for _ in range(2):
        pool = seeded_pool(sample, physics, given)
        sample = sample.rescaled(sample.residuals(pool.best.formula))
    return seeded_pool(sample, physics, given)


def likelier_in_logs(logged: Pool, plain: Pool) -> bool:
    """Whether the scatter is multiplicative, from two seeded pools on the same rows."""
    for source, other in ((logged, plain), (plain, logged)):
        for start in other.offer([source.best.formula]):
            climb(other, start, PLAIN)
    return logged.best.length < plain.best.length + _LOG_PRIOR * plain.physics.non_negative


def explore(pool: Pool, effort: Effort, seed: int) -> None:
    """Go beyond a seeded pool's plain formulas: rarer factors, sums, and then evolution."""
    budget, first = pool.evaluations + effort.evaluations, pool.best
    climb(pool, first, ALL, budget)
    # The right pair of mechanisms may need a few steps before it beats one flexible product.
    for start in dict.fromkeys([first, pool.best]):
        splits = pool.offer(Moves(start.formula, pool).split(), start)
        for split in list(islice(pool.ranked(splits), effort.splits)):
            climb(pool, split, RICH, budget - effort.evaluations // 3)
    climb(pool, pool.best, ALL, budget)
    evolve(pool, random.Random(seed), budget, effort.patience)


def conclude(pool: Pool, sample: Sample) -> list[Node]:
    """The front of a pool, fitted to all of ``sample``, with the chosen formula first.

    It is empty if no formula obeys the physics.
    """
    if pool.best.broken or pool.best.length == inf:
        return []
    chosen = _with_simple_exponents(pool, pool.best)
    others = [candidate.formula for candidate in _front(pool, chosen)]
    polished = [_unless_unsound(pool, chosen.formula, lambda start: polish(start, sample)[0])]
    for formula in others:
        polished.append(_unless_unsound(pool, formula, lambda start: _converged(start, sample)))
    return polished


def _with_simple_exponents(pool: Pool, chosen: Candidate) -> Candidate:
    allowed = chosen.misfit + _ROUNDING
    rounder = pool.offer(Moves(chosen.formula, pool).rounded(within=0.1))
    for candidate in pool.ranked(rounder):
        if candidate.misfit < allowed and not candidate.broken:
            return _with_simple_exponents(pool, candidate)
    return chosen


def _front(pool: Pool, chosen: Candidate) -> list[Candidate]:
    """The best formula of each size that fits better than all smaller ones, the best first."""
    by_size: dict[int, list[Candidate]] = {}
    for candidate in pool.candidates.values():
        if not candidate.broken and candidate.start.size <= chosen.start.size + _FRONT_REACH:
            by_size.setdefault(candidate.start.size, []).append(candidate)
    front, least = [], inf
    for size in sorted(by_size.keys() | {chosen.start.size}):
        best = chosen if size == chosen.start.size else next(pool.ranked(by_size[size]))
        error = float(np.sum(pool.sample.soften(pool.sample.residuals(best.formula))[0] ** 2))
        if best.length < inf and not best.broken and error < least * (1 - 1e-6):
            front.append(best)
            least = error
    return [candidate for candidate in pool.ranked(front) if candidate is not chosen]


def _converged(formula: Node, sample: Sample) -> Node:
    return with_values(formula, sample.fit([formula], 200, 1e-12)[0][0])


def _unless_unsound(pool: Pool, formula: Node, improve: Callable[[Node], Node]) -> Node:
    """The improved formula, unless its constants have now crossed into what physics forbids."""
    better = improve(formula)
    broken, _ = pool.screen(pool.sample.tapes([better]))
    return better if not broken[0] and pool.physics.proves(better) else formula
