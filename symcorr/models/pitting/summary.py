"""A pitting model's result in an engineer's words."""

from __future__ import annotations

from typing import TYPE_CHECKING

from symcorr.errors import listing
from symcorr.models import summary
from symcorr.models.pitting.validation import SCORES
from symcorr.models.summary import WHERE, number, percent, unvalidated

if TYPE_CHECKING:
    from symcorr.models.pitting.model import PittingModel

_GOOD_AUC = 0.9


def verdict(model: PittingModel) -> str:
    if (scores := model.validation) is None:
        return unvalidated(model)
    if scores.auc <= scores.chance_auc:
        grade = "Not shown to beat guessing"
    elif scores.recall < 0.5:
        grade = "Misses most pitting"
    else:
        grade = "Good guide" if scores.auc >= _GOOD_AUC else "Rough guide"
    return (
        f"{grade}: {WHERE[scores.scheme]}, it caught {percent(scores.recall)} of pitting, with a "
        f"false alarm on {percent(scores.false_alarms)} of the rest."
    )


def description(model: PittingModel) -> list[str]:
    purpose = "" if model.recall is None else f", set to catch {percent(model.recall)} of pitting"
    return [
        f"A random forest of {len(model.forest.trees)} trees on {listing(model.used, most=30)}.",
        f"It says {model.target} = {model.classes[1]} from a probability of "
        f"{number(model.threshold, 2)} up{purpose}.",
    ]


def facts(model: PittingModel) -> dict[str, list[str]]:
    return summary.facts(model, {"Held out": _held_out(model), "Selected": _selected(model)})


def _held_out(model: PittingModel) -> list[str]:
    if (scores := model.validation) is None:
        return []
    ours, guessed = [], []
    for name, (label, *_) in SCORES.items():
        spread = f" ± {scores.spread[name]:.2f}" if name in scores.spread else ""
        ours.append(f"{label} {getattr(scores, name):.2f}{spread}")
        guessed.append(f"{label} {scores.baseline[name]:.2f}")
    commoner = model.classes[scores.baseline["recall"] > 0]
    method = f"{scores.rows:,} rows in {scores.folds} folds"
    method += "; sites weigh equally" * (scores.scheme == "sites")
    method += "; ± is the standard deviation between folds" * bool(scores.spread)
    lines = [", ".join(ours[:3]), ", ".join(ours[3:])]
    lines += [f"Always {commoner!r}: {', '.join(guessed)}", f"{method}."]
    if model.recall is None and scores.recall < 0.5:
        lines.append("To catch more of the pitting, fit with recall=0.9 (--recall 0.9).")
    return lines


def _selected(model: PittingModel) -> list[str]:
    table = model.selection
    kept, weak = (table[table["outcome"] == each]["importance"] for each in ("Kept", "Too weak"))
    groups = {
        "By importance": [f"{name} {percent(share)}" for name, share in kept.items()],
        "Redundant": [f"{name} (follows {twin})" for name, twin in model.twins.items()],
        "Too weak": list(weak.index),
    }
    return [f"{lead}: {listing(names, most=12)}." for lead, names in groups.items() if names]
