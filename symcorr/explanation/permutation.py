"""Permutation importance: what is lost when one input is shuffled among the rows."""

import numpy as np

from symcorr.explanation.encoded import EncodedModel
from symcorr.explanation.findings import Findings


def shuffled_errors(encoded: EncodedModel, shuffles: int, seed: int) -> Findings:
    """The root of the squared error that shuffling adds, which is in the target's units.

    Without measurements, the model's own predictions stand in for them. For a model that is
    right, the two agree.
    """
    generator = np.random.default_rng(seed)
    predicted = encoded.predict(encoded.background)
    known = np.isfinite(encoded.measured)
    truth = encoded.measured if known.any() else predicted
    before = np.nanmean((predicted - truth) ** 2)
    added = []
    for column in encoded.each_column("Shuffling inputs"):
        values = np.tile(encoded.background[:, column], (shuffles, 1))
        after = encoded.moved(column, generator.permuted(values, axis=1))
        added.append(np.nanmean((after - truth) ** 2, axis=1) - before)
    errors = np.sqrt(np.maximum(added, 0)).reshape(-1, shuffles)
    return Findings(
        importance=errors.mean(axis=1),
        spread=errors.std(axis=1, ddof=1) / np.sqrt(shuffles),
        measure="error added by shuffling" if known.any() else "change on shuffling",
        note=_note(encoded.measured[known], before),
    )


def _note(measured: np.ndarray, squared_error: float) -> str:
    if not len(measured):
        return "The table has no measurements, so shuffling is scored against the predictions."
    if squared_error > measured.var() > 0:
        return (
            "Shuffling is scored against the measurements, and the model is further from them "
            "than their mean is. Check that it predicts them in their own unit, and not in logs."
        )
    return (
        "Shuffling is scored against the measurements. On the rows that a model was fitted to, "
        "that also credits what it has merely memorised."
    )
