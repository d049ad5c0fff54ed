"""Every formula tried so far, fitted and ranked by description length."""

import heapq
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from math import inf

import numpy as np

from symcorr.expression.tree import Node, with_values
from symcorr.search.sample import Sample
from symcorr.search.symbolic.evidence import Evidence
from symcorr.search.symbolic.factors import Input
from symcorr.search.symbolic.physics import Physics, Screen
from symcorr.search.symbolic.prices import Prices

MAX_SIZE = 64
#: A gain of fewer nats than this is no gain.
NEGLIGIBLE = 0.01
_STEPS, _TOLERANCE = 20, 1e-4
# No fit can make up for a broken rule, yet breaking fewer is progress.
_BROKEN_RULE = 1e9
# Where a law explains little, the rest is unmeasured causes, not noise, and a flexible form can
# chase them. So exotic structure costs this many times more where nothing is explained.
_ROUGH_DATA = 20.0
# A form is fitted again from a parent this much better than the one it last started from.
_BETTER_START = 5.0
# A bend shows only in the curvature, so the data fix it to about this many fewer nats.
_BEND = 2.0
# A shift read off the data counts as this much of a constant.
_SHIFT = 0.5
# Candidates are fitted as if a site's rows shared this much of their error. Much more would lean
# on differences within sites, which need not carry over to the next site.
_SHARED = 0.25
_BATCH_CELLS = 200_000


@dataclass(eq=False)
class Candidate:
    """A formula with its fitted values, and the nats that describe it.

    Attributes
    ----------
    misfit, complexity
        The nats for its errors, and for itself.
    broken
        How many rules of physics it breaks.
    origin
        The length of the best parent that its form was started from.
    checks
        How many of the two slow checks it has had: its fragility, then the proofs.
    """

    start: Node
    values: np.ndarray
    misfit: float
    complexity: float
    broken: int
    origin: float = inf
    checks: int = 0

    @cached_property
    def formula(self) -> Node:
        return with_values(self.start, self.values)

    @property
    def length(self) -> float:
        return self.misfit + self.complexity + _BROKEN_RULE * self.broken


class Pool:
    """Fits the simplified formulas that it is offered, and keeps the best fit of each form.

    The ``given`` ones, from the catalogue or the user, are not charged for being searched for.
    """

    def __init__(self, sample: Sample, physics: Physics, given: Sequence[Node] = ()) -> None:
        if sample.loss == "log":
            physics = replace(physics, non_negative=True)
        self.sample, self.physics, self.given = sample, physics, given
        self.inputs = [Input(name, sample, physics) for name in sample.columns]
        self.prices = Prices(self.inputs, sample.loss != "log", given)
        self.evidence, self.screen = Evidence(sample), Screen(physics, sample)
        self.max_size = max([MAX_SIZE, 8 * len(physics.required), *(f.size for f in given)])
        self.candidates: dict[str, Candidate] = {}
        self.evaluations = 0

    def offer(self, formulas: Iterable[Node], parent: Candidate | None = None) -> list[Candidate]:
        """The candidates for these formulas, without those that cannot be fitted."""
        forms, fresh = [], []
        for formula in formulas:
            forms.append(formula.form)
            tried = self.candidates.get(formula.form)
            again = not tried or not parent or parent.length < tried.origin - _BETTER_START
            if again and formula.size <= self.max_size:
                fresh.append(formula)
        batch = max(1, _BATCH_CELLS // len(self.sample))
        for first in range(0, len(fresh), batch):
            for candidate in self._fit(fresh[first : first + batch]):
                self._keep(candidate, parent.length if parent else inf)
        found = (self.candidates.get(form) for form in dict.fromkeys(forms))
        return [candidate for candidate in found if candidate and candidate.length < inf]

    def ranked(self, candidates: Iterable[Candidate] | None = None) -> Iterator[Candidate]:
        """From the shortest description up.

        The slow checks only ever lengthen a description, so a candidate has them when it comes up.
        """
        queue = self.candidates.values() if candidates is None else candidates
        heap = [(candidate.length, place, candidate) for place, candidate in enumerate(queue)]
        heapq.heapify(heap)
        while heap:
            length, place, candidate = heapq.heappop(heap)
            if candidate.checks == 2 or candidate.broken or length == inf:
                yield candidate
                continue
            if candidate.checks:
                candidate.broken = int(not self.physics.proves(candidate.formula))
            else:
                candidate.complexity += self.evidence.fragility(candidate.formula)
            candidate.checks += 1
            heapq.heappush(heap, (candidate.length, place, candidate))

    @property
    def best(self) -> Candidate:
        return next(self.ranked())

    def _keep(self, new: Candidate, origin: float) -> None:
        old = self.candidates.setdefault(new.start.form, new)
        new.origin = old.origin = min(origin, old.origin)
        if new.misfit < old.misfit - NEGLIGIBLE or new.broken < old.broken:
            rivals = [old, new]
            kept = next(self.ranked(rivals)) if old.checks else min(rivals, key=lambda c: c.length)
            self.candidates[new.start.form] = kept

    def _fit(self, formulas: list[Node]) -> Iterator[Candidate]:
        self.evaluations += len(formulas)
        tapes = self.sample.tapes(formulas)
        # Under Huber's loss gross rows can be nearly all of the cost, so no gain is too small.
        tolerance = 0.0 if self.sample.loss == "huber" else _TOLERANCE
        self.sample.descend(tapes, _STEPS, tolerance, shared=_SHARED * self.evidence.grouped)
        weighed = self.evidence(self.sample.play(tapes), np.diff(tapes.spans[:, 2:]).ravel())
        measures = [each.tolist() for each in (*weighed, *self.screen(tapes))]
        for formula, values, misfit, per_constant, unexplained, broken, surprise in zip(
            formulas, tapes.values_by_formula(), *measures, strict=True
        ):
            price = self.prices(formula)
            complexity = price.total + price.exotic * (_ROUGH_DATA * unexplained) + surprise
            complexity += per_constant * (len(values) + price.shifts * _SHIFT)
            complexity -= price.bends * min(_BEND, max(0.0, per_constant - _BEND))
            yield Candidate(formula, values, misfit, complexity, broken)
