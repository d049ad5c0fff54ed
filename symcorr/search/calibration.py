"""One set of constants for a form: evolved, polished, and rid of those the data cannot separate."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from symcorr.expression.tree import values_of
from symcorr.search.form import Form
from symcorr.search.genetic import as_good, evolve
from symcorr.search.polish import polish
from symcorr.search.sample import Sample
from symcorr.search.uncertainty import inseparable

#: Evolution sees no more rows than this. The polish sees them all.
SEARCH_ROWS = 1000
_STEPS = 200


@dataclass(frozen=True, eq=False)
class Calibration:
    """A form at its fitted values, those that could not be separated being held.

    Attributes
    ----------
    sample
        The rows, with Huber's threshold settled.
    cost
        The sum of squares on the scale of the loss. Infinite if no values were found at which
        the formula is defined in every row.
    """

    form: Form
    sample: Sample
    cost: float
    interrupted: bool = False


def calibrate(
    form: Form, sample: Sample, seed: int, conventional: Sequence[str] = ()
) -> Calibration:
    """Find the constants of least error. Ctrl-C gives the best so far.

    A constant that the others can stand in for is held at its starting value, or where the search
    left it if the fit would suffer. The ``conventional`` constants are the first to be held.
    """
    best = _search(form, sample, seed)
    if sample.loss == "huber" and not best.interrupted:
        # The first search had only a rough threshold, and wild rows may have led it astray.
        best = _search(best.form, best.sample, seed)
    if best.interrupted or best.cost == np.inf:
        return best
    try:
        for place in redundant(best.form, best.sample, conventional):
            best = _holding(best, np.arange(len(form.names)) == place, form.values, seed)
            if best.interrupted:
                break
    except KeyboardInterrupt:
        return replace(best, interrupted=True)
    return best


def redundant(form: Form, sample: Sample, conventional: Sequence[str] = ()) -> list[int]:
    """The places of the free constants that the others can stand in for, on these rows."""
    last = [form.names.index(name) for name in conventional[::-1] if name in form.names]
    order = [place for place in range(len(form.names)) if place not in last] + last
    free = np.array([place for place in order if not form.held[place]], dtype=int)
    if not len(free):
        return []
    return free[inseparable(sample.linearise(form.formula)[1][:, free])].tolist()[::-1]


def thinned(sample: Sample, seed: int) -> Sample:
    """A random `SEARCH_ROWS` of the rows, or all of them."""
    if len(sample) <= SEARCH_ROWS:
        return sample
    rows = np.random.default_rng(seed).choice(len(sample), SEARCH_ROWS, replace=False)
    # The extremes are where a formula is likeliest to be undefined.
    ends = [pick(sample.data, axis=1) for pick in (np.argmin, np.argmax)]
    return sample.subset(np.unique(np.concatenate([rows, *ends])))


def _holding(best: Calibration, which: np.ndarray, values: np.ndarray, seed: int) -> Calibration:
    """The fit with some constants held at these values if it is as good, or else as they are."""
    trial = _search(best.form.holding(which, values), best.sample, seed, goal=best.cost)
    # Huber's threshold may have moved, so the two are compared under the earlier one.
    if as_good(_descended(trial.form, best.sample).cost, best.cost, best.sample):
        return trial
    form = best.form.holding(which, best.form.values)
    return replace(best, form=form, interrupted=trial.interrupted)


def _search(form: Form, sample: Sample, seed: int, goal: float = -np.inf) -> Calibration:
    """Evolve and polish, unless descending from the form's values already meets the goal."""
    best = _descended(form, sample)
    if form.held.all():
        return best
    try:
        if not as_good(best.cost, goal, sample):
            for values, _ in evolve(form.free(), thinned(sample, seed), seed):
                best = _descended(form.at(values), sample, steps=0)
        return _polished(_descended(best.form, sample))
    except KeyboardInterrupt:
        if best.cost == np.inf:
            raise
        return replace(best, interrupted=True)


def _descended(form: Form, sample: Sample, steps: int = _STEPS) -> Calibration:
    free = form.free()
    (values,), (cost,) = free.descend(sample, free.values[None], steps)
    return Calibration(form.at(values), sample, float(cost))


def _polished(rough: Calibration) -> Calibration:
    """SciPy keeps strictly inside the limits, so the constants that are on one sit this out."""
    inner = rough.form.holding(rough.form.on_bound, rough.form.values)
    free = inner.free()
    formula, sample = polish(free.formula, rough.sample, (free.low, free.high))
    values = inner.at(values_of(formula)).values
    return _descended(rough.form.at(values[~rough.form.held]), sample, steps=0)
