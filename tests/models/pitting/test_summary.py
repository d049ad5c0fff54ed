import json
from dataclasses import replace

import pytest


def test_the_summary_gives_the_scores_the_label_and_the_descriptors(model):
    text = " ".join(model.summary().split())
    scores = model.validation
    assert f"AUC {scores.auc:.2f} ± {scores.spread['auc']:.2f}" in text
    assert "Always 'no': F1 0.00" in text
    assert "'yes' means that it pitted: 45 of 100 rows" in text
    assert "Added in-situ pH" in text
    assert "set to catch 90 % of pitting" in text
    assert scores.recurrence["in-situ pH"] == 3
    assert json.loads(json.dumps(model.to_dict()))["validation"]["auc"] == scores.auc


@pytest.mark.parametrize(
    ("auc", "recall", "grade"),
    [
        (0.55, 0.9, "Not shown to beat guessing"),
        (0.95, 0.4, "Misses most pitting"),
        (0.85, 0.9, "Rough guide"),
        (0.95, 0.9, "Good guide"),
    ],
)
def test_the_verdict_follows_the_scores(model, auc, recall, grade):
    scores = replace(model.validation, auc=auc, recall=recall)
    assert replace(model, validation=scores).verdict.startswith(f"{grade}: ")


def test_a_low_threshold_is_not_shown_as_zero(model):
    assert "from a probability of 0.0033 up" in replace(model, threshold=1 / 300).description()[1]


def test_each_feature_is_listed_under_what_became_of_it(model):
    model = replace(
        model,
        importance={"in-situ pH": 0.7, "acidity": 0.29, "noise": 0.01},
        twins={"acidity": "in-situ pH"},
    )
    assert model.facts()["Selected"] == [
        "By importance: in-situ pH 70 %.",
        "Redundant: acidity (follows in-situ pH).",
        "Too weak: noise.",
    ]
