"""Permutation importance: what is lost when one input is shuffled among the rows."""

import numpy as np

from symcorr.explanation.subject import Findings, Subject


def shuffled_errors(subject: Subject, samples: int, seed: int) -> Findings:
    """The root of the squared error that shuffling adds, which is in the target's units.

    Without measurements, the model's own predictions stand in for them. For a model that is
    right, the two agree.
    """
    generator = np.random.default_rng(seed)
    predicted = subject.predict(subject.background)
    known = np.isfinite(subject.measured)
    truth = subject.measured if known.any() else predicted
    before = np.nanmean((predicted - truth) ** 2)
    added = []
    for column in subject.each_column("Shuffling inputs"):
        values = np.tile(subject.background[:, column], (samples, 1))
        after = subject.moved(column, generator.permuted(values, axis=1))
        added.append(np.nanmean((after - truth) ** 2, axis=1) - before)
    errors = np.sqrt(np.maximum(added, 0)).reshape(-1, samples)
    return Findings(
        importance=errors.mean(axis=1),
        spread=errors.std(axis=1, ddof=1) / np.sqrt(errors.shape[1]),
        measure="error added by shuffling" if known.any() else "change on shuffling",
        note="Shuffling is scored against the measurements. On the rows that a model was fitted "
        "to, that also credits what it has merely memorised."
        if known.any()
        else "The table has no measurements, so shuffling is scored against the predictions.",
    )
