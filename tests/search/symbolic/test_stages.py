import numpy as np
import pytest

from symcorr.search.sample import Sample
from symcorr.search.symbolic.physics import Physics
from symcorr.search.symbolic.stages import likelier_pool, reconsidered

A = np.linspace(1, 10, 60)
NOISE = np.random.default_rng(0).normal(0, 0.1, 60)


@pytest.mark.parametrize(
    ("target", "loss", "rows"),
    [(A**2 * np.exp(NOISE), "log", 59), (A**2 + NOISE, "squared", 60)],
    ids=["multiplied", "added"],
)
def test_the_loss_follows_the_scatter_and_only_logs_leave_out_a_zero(target, loss, rows):
    sample = Sample.of({"a": A}, np.r_[0, target[1:]])
    seeded = likelier_pool(sample, Physics({"a": (1, 10)}), []).sample
    assert (seeded.loss, len(seeded)) == (loss, rows)


@pytest.mark.parametrize("loss", ["squared", "log"])
def test_a_better_formula_can_overturn_the_loss(pool_of, form, loss):
    pool = pool_of("a^3", loss)
    pool.offer([form("2 * a^3")])
    assert reconsidered(pool, pool.physics).sample.loss == "log"
