"""The models that `compare` tries."""

from collections.abc import Callable, Iterable
from functools import partial

from symcorr.corrosion.laws import LAWS
from symcorr.errors import DataError, unknown
from symcorr.models.discovery.fitting import fit_expression
from symcorr.models.forest.boosting import fit_boosting
from symcorr.models.forest.model import fit_forest
from symcorr.models.laws.fitting import fit_law
from symcorr.models.laws.matching import matching_laws
from symcorr.models.linear import fit_linear, fit_mean
from symcorr.models.model import Regression
from symcorr.models.network import fit_network
from symcorr.models.options import Options
from symcorr.search.symbolic.stages import EFFORTS
from symcorr.table.problem import Problem

KINDS = ("mean", "log-linear", "laws", "formula", "forest", "boosting", "network")


def contenders(
    problem: Problem, options: Options, kinds: Iterable[str], effort: str
) -> dict[str, Callable[[], Regression]]:
    """The call that fits each model, by name. The mean is always among them.

    One problem, one ``cv`` and one seed give every model the same folds.
    """
    kinds = [kinds] if isinstance(kinds, str) else list(kinds)
    for kind in kinds:
        if kind not in (*KINDS, *LAWS):
            raise unknown("model", kind, (*KINDS, *LAWS))
    if effort not in EFFORTS:
        raise unknown("effort", effort, EFFORTS)
    shared = vars(options)
    calls: dict[str, Callable[[], Regression]] = {
        "mean": partial(fit_mean, problem, options),
        "log-linear": partial(fit_linear, problem, options),
        **{law: partial(fit_law, problem, law, **shared) for law in LAWS},
        "formula": partial(fit_expression, problem, effort=effort, **shared),
        "forest": partial(fit_forest, problem, **shared),
        "boosting": partial(fit_boosting, problem, options),
        "network": partial(fit_network, problem, **shared),
    }
    laws = matching_laws(problem.inputs, problem.target) if "laws" in kinds else []
    if kinds == ["laws"] and not laws:
        raise DataError("No catalogue law suits these columns. See them with: symcorr laws.")
    chosen = {"mean", *kinds, *(law.name for law in laws)}
    return {name: call for name, call in calls.items() if name in chosen}
