import numpy as np
import pandas as pd
import pytest
from scipy import stats

from symcorr.models.validation import Points, Validation, mean_of, score


def scored(measured, predicted, site, fold, loss="squared"):
    columns = {"measured": measured, "predicted": predicted, "site": site, "fold": fold}
    table = pd.DataFrame(columns).assign(baseline=1.0)
    counts = {"folds": table["fold"].nunique(), "rows": len(table), "sites": len(set(site))}
    return score(Validation(scheme="sites", recurrence={}, table=table, **counts), loss)


def test_the_errors_match_a_hand_calculation():
    # Three rows miss by 1 at one site, and one row by 3 at the other: (1 + 9) / 2 = 5.
    scores = scored([2, 2, 2, 8], [1, 1, 1, 5], site=[0, 0, 0, 1], fold=[0, 0, 0, 1])
    assert (scores.rmse**2, scores.baseline_rmse**2) == pytest.approx((5, (1 + 49) / 2))
    assert scores.width == pytest.approx(stats.t.ppf(0.95, 2) * np.sqrt(5))


@pytest.mark.parametrize(("miss", "exceeded"), [(100, 0.25), (-100, 0)])
def test_a_site_is_judged_by_the_interval_of_the_other_folds(miss, exceeded):
    sites = [0, 1, 2, 3, 3, 3]
    scores = scored([1, -1, 1, miss, miss, miss], 0, site=sites, fold=sites)
    assert (scores.coverage, scores.exceeded) == pytest.approx((0.75, exceeded))


def test_a_single_fold_has_no_coverage():
    assert scored([1, 2], [2, 1], site=[0, 1], fold=0).coverage is None


def test_a_prediction_below_zero_is_a_gross_miss_in_logs_and_not_a_gap():
    scores = scored([5, 50], [5, -1], site=[0, 1], fold=[0, 1], loss="log")
    assert (scores.rows, scores.rmse) == (2, pytest.approx(np.log(100) / np.sqrt(2)))


def test_the_factor_from_median_to_mean_is_that_of_a_log_normal():
    truth = stats.lognorm(0.8)
    measured, rows = truth.ppf((np.arange(500) + 0.5) / 500), np.arange(500)
    scores = scored(measured, truth.median(), site=rows, fold=rows % 2, loss="log")
    assert scores.mean_factor == pytest.approx(truth.mean() / truth.median(), rel=0.002)


def test_the_mean_is_over_sites_and_geometric_in_logs():
    y, sites = np.array([1.0, 1, 0, 100]), np.array([0, 0, 0, 1])
    assert mean_of(y, sites, "squared") == pytest.approx((2 / 3 + 100) / 2)
    assert mean_of(y, sites, "log") == pytest.approx(10)


def test_the_points_of_a_large_table_are_thinned_and_do_not_reveal_its_order():
    measured, noise = np.random.default_rng(0).normal(size=(2, 5000))
    points = Points.of(measured, measured + noise, "squared")
    assert len(points.measured) == 2000
    assert (np.diff(points.predicted) >= 0).all()
    assert points.r == pytest.approx(stats.pearsonr(measured, measured + noise).statistic)
