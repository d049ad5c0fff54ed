"""The sparrow search: a flock minimises a cost inside a box.

The moves are those of J. Xue and B. Shen, Syst. Sci. Control Eng. 8, 22 (2020). They have steps
of size one and drift towards the origin, so they are made in a box scaled to [-1, 1]: the result
then does not depend on the units of any coordinate.
"""

from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass
from numbers import Integral

import numpy as np
from numpy.typing import ArrayLike

from symcorr.errors import DataError, as_share

#: Takes positions, one a row, and gives their costs in order. It may work on them in parallel.
Costs = Callable[[np.ndarray], Iterable[float]]

_WORST = np.finfo(float).max


@dataclass(frozen=True)
class Flock:
    """The size and habits of a flock.

    Parameters
    ----------
    population : int
        The number of sparrows.
    generations : int
        How often each moves. A search asks for ``population * (generations + 1)`` costs.
    discoverers : float
        The share of the flock, best first, that leads. The others are joiners.
    sentinels : float
        The share, drawn anew each generation, that flees to safety in place of foraging.
    safety : float
        The chance that a generation passes without an alarm, which scatters the discoverers.
    """

    population: int = 20
    generations: int = 100
    discoverers: float = 0.2
    sentinels: float = 0.2
    safety: float = 0.8

    def __post_init__(self) -> None:
        for name, least in (("population", 2), ("generations", 0)):
            count = getattr(self, name)
            if not isinstance(count, Integral) or count < least:
                raise DataError(f"{name} must be a whole number from {least} up, got {count!r}.")
        for name in ("discoverers", "sentinels", "safety"):
            as_share(name, getattr(self, name))


@dataclass(frozen=True)
class Outcome:
    """The best position found, and the lowest cost at the start and after each generation."""

    position: np.ndarray
    cost: float
    history: tuple[float, ...]
    interrupted: bool


def sparrow_search(
    costs: Costs,
    bounds: ArrayLike,
    flock: Flock | None = None,
    *,
    random_state: int = 0,
    on_generation: Callable[[], object] = lambda: None,
) -> Outcome:
    """Find the position of lowest cost. Ctrl-C ends the search with the best so far.

    Parameters
    ----------
    costs : callable
        Takes an array of positions, one a row, and gives their costs. NaN counts as the worst.
        Wrap it in `~symcorr.search.trials.Trials` for a search that can be resumed.
    bounds : array_like
        The lowest and highest value of each coordinate, as pairs.
    flock : Flock, optional
    random_state : int
    on_generation : callable, optional
        Called after each generation, to show progress.

    Returns
    -------
    Outcome
    """
    search = _Search(costs, bounds, flock or Flock(), np.random.default_rng(random_state))
    history, interrupted = [], False
    try:
        for lowest in search.generations():
            history.append(lowest)
            on_generation()
    except KeyboardInterrupt:
        if np.isinf(search.cost).all():
            raise
        interrupted = True
        history.append(float(search.cost.min()))
    best = search.cost.argmin()
    position = search.unscaled(search.position[best])
    return Outcome(position, float(search.cost[best]), tuple(history), interrupted)


class _Search:
    """A flock in flight. Each sparrow moves from the best place that it has found."""

    def __init__(
        self, costs: Costs, bounds: ArrayLike, flock: Flock, random: np.random.Generator
    ) -> None:
        self.costs, self.flock, self.random = costs, flock, random
        self.low, self.high = np.asarray(bounds, dtype=float).T
        if not (np.isfinite(self.high - self.low) & (self.low <= self.high)).all():
            raise DataError(f"Bounds must be finite pairs, the lower first, got {bounds!r}.")
        self.position = random.uniform(-1, 1, (flock.population, len(self.low)))
        self.cost = np.full(flock.population, np.inf)

    def unscaled(self, position: np.ndarray) -> np.ndarray:
        return np.clip(self.low + (position + 1) / 2 * (self.high - self.low), self.low, self.high)

    def generations(self) -> Iterator[float]:
        self._visit(dict(enumerate(self.position)))
        yield float(self.cost.min())
        for _ in range(self.flock.generations):
            self._advance()
            yield float(self.cost.min())

    def _advance(self) -> None:
        size, random = self.flock.population, self.random
        ranking = np.argsort(self.cost, kind="stable")
        self.position, self.cost = self.position[ranking], self.cost[ranking]
        leaders = max(1, round(self.flock.discoverers * size))
        sentinels = random.choice(size, round(self.flock.sentinels * size), replace=False)
        flights = {i: self._flee(i) for i in sentinels}
        alarm = random.random() >= self.flock.safety
        self._visit({i: self._discover(i, alarm) for i in range(leaders) if i not in flights})
        leader = self.position[self.cost[:leaders].argmin()]
        followers = {i: self._join(i, leader) for i in range(leaders, size) if i not in flights}
        self._visit(followers | flights)

    def _discover(self, i: int, alarm: bool) -> np.ndarray:
        if alarm:
            return self.position[i] + self.random.normal()
        patience = (1 - self.random.random()) * self.flock.generations
        return self.position[i] * np.exp(-(i + 1) / patience)

    def _join(self, i: int, leader: np.ndarray) -> np.ndarray:
        here, rank = self.position[i], i + 1
        if rank > self.flock.population / 2:
            return self.random.normal() * np.exp((self.position[-1] - here) / rank**2)
        return leader + np.mean(self.random.choice([-1, 1], len(here)) * abs(here - leader))

    def _flee(self, i: int) -> np.ndarray:
        here, best, worst = self.position[[i, 0, -1]]
        if self.cost[i] > self.cost[0]:
            return best + self.random.normal(size=len(here)) * abs(here - best)
        lead = self.cost[i] - self.cost[-1] + 1e-50
        return here + self.random.uniform(-1, 1) * abs(here - worst) / lead

    def _visit(self, moves: dict[int, np.ndarray]) -> None:
        if not moves:
            return
        places = np.clip(list(moves.values()), -1, 1)
        for i, place, cost in zip(moves, places, self.costs(self.unscaled(places)), strict=True):
            cost = cost if np.isfinite(cost) else _WORST
            # Ties move too, so that a sparrow can cross the plateaus of a stepped cost.
            if cost <= self.cost[i]:
                self.position[i], self.cost[i] = place, cost
