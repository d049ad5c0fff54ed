"""Finding a rate law in a table."""

import warnings
from collections.abc import Mapping
from typing import Any

import numpy as np

from symcorr.corrosion.laws import LAWS
from symcorr.corrosion.units import split_header
from symcorr.expression.printing.code import to_exact
from symcorr.expression.tree import Node, columns_of, values_of
from symcorr.models.discovery.contradictions import contradictions
from symcorr.models.discovery.estimator import SEARCH_ROWS, SymbolicRegressor
from symcorr.models.discovery.guesses import read_guesses
from symcorr.models.discovery.knowledge import Names, Wishes, proved
from symcorr.models.equation import Candidate, Equation
from symcorr.models.fitting import Fit, fit
from symcorr.models.laws.matching import KnownLaw, matching_laws
from symcorr.models.options import Data, Options
from symcorr.parallel import start_workers
from symcorr.search.polish import converged, polish
from symcorr.search.pysr.process import require_pysr, stop_worker
from symcorr.search.sample import Sample
from symcorr.search.symbolic.seeds import scaled
from symcorr.search.uncertainty import uncertainty
from symcorr.table.problem import Problem
from symcorr.table.reading import as_frame


def fit_expression(
    data: Data,
    target: str | None = None,
    *,
    engine: str = "gp",
    require: Names = (),
    increasing: Names = (),
    decreasing: Names = (),
    domain: Mapping[str, tuple[float | None, float | None]] | None = None,
    physics: bool = True,
    guesses: Any = (),
    catalogue: bool = True,
    effort: str = "normal",
    pysr_options: Mapping[str, Any] | None = None,
    **keywords: Any,
) -> Equation:
    """Find a formula for the target, and measure how well such a search does at new sites.

    Parameters
    ----------
    data
        A DataFrame, or the path of a table.
    target
        The column to predict. By default, the one that is a corrosion outcome.
    engine
        ``"gp"``, or ``"pysr"`` to let PySR propose the formulas (the ``pysr`` extra).
    require
        Inputs that must appear in the formula, or ``"all"``.
    increasing, decreasing
        Inputs with which the target must never fall, or never rise, anywhere in the domain.
    domain
        ``(low, high)`` for the inputs whose range the law must hold over, as in
        ``{"t": (0, 100)}``. By default it is the data's, with time and pollutants down to zero.
    physics
        Whether to apply the rules that follow from the columns' quantities: a rate, loss or depth
        is never negative, and damage starts from zero and never shrinks. There is never a pole.
    guesses
        Formulas to start from: text, SymPy expressions or earlier results.
    catalogue
        Whether to start from the known laws that match the columns, and show their errors too.
    effort
        ``"quick"``, ``"normal"`` or ``"thorough"``.
    pysr_options
        Keywords for ``PySRRegressor``, with ``engine="pysr"``.
    **keywords
        Those of `~symcorr.models.options.Options`, which all fits share.

    Examples
    --------
    >>> eq = fit_expression("coupons.xlsx", require=["Cl"])  # doctest: +SKIP
    >>> print(eq.summary())  # doctest: +SKIP
    """
    options, trees = Options.of(keywords), read_guesses(guesses)
    wishes = Wishes(require, increasing, decreasing, domain, physics)
    search: dict[str, Any] = vars(wishes) | {"engine": engine, "catalogue": catalogue}
    search |= {"effort": effort, "pysr_options": pysr_options}
    estimator = SymbolicRegressor(**search, guesses=trees, progress=options.progress)
    estimator.check()
    if options.cv and not estimator.in_process:
        start_workers("symcorr.models.discovery.warm_up", options.n_jobs, options.cv)
    data = data if isinstance(data, Problem) else as_frame(data)
    problem = options.understand(data, target, keep=wishes.named + _guessed(trees, data, target))
    columns = [*problem.inputs.values(), problem.target]
    result = _searched(problem, estimator.set_params(columns=columns), options)

    defaults = SymbolicRegressor().get_params()
    chosen = {name: value for name, value in search.items() if repr(value) != repr(defaults[name])}
    fields = result.fields("fit_expression", **chosen, guesses=[to_exact(tree) for tree in trees])
    fields["notes"] += _notes(result, bool(trees))
    equation = Equation(**fields | _findings(result))
    for caution in equation.cautions:
        warnings.warn(caution, stacklevel=2)
    return equation


def _searched(problem: Problem, estimator: SymbolicRegressor, options: Options) -> Fit:
    """The fit. Ctrl-C ends PySR's worker, even if it comes between two of its searches."""
    try:
        result = fit(problem, estimator, options)
    except KeyboardInterrupt:
        stop_worker()
        raise
    if result.cut_short:
        stop_worker()
    return result


def _guessed(guesses: list[Node], data: Any, target: str | None) -> list[str]:
    """The table's columns that the guesses name."""
    names = {name for guess in guesses for name in columns_of(guess)}
    headers = [] if isinstance(data, Problem) else [name for name in data if name != target]
    return [name for name in headers if {name, split_header(name)[0]} & names]


def _findings(result: Fit) -> dict[str, Any]:
    """The fields of `Equation` that come from the search."""
    estimator, problem = result.estimator, result.problem
    formula, rules = estimator.formula_, estimator.rules_
    sample = estimator.sample_.rescaled(estimator.sample_.residuals(formula))
    errors = uncertainty(formula, sample)
    laws = matching_laws(problem.inputs, problem.target) if estimator.catalogue else []
    references = [_candidate(_calibrated(law.formula, sample), sample, law.name) for law in laws]
    X, y = problem.X[result.kept], problem.y[result.kept]
    return {
        "formula": formula,
        "stderr": errors.stderr,
        "freedom": errors.dof,
        "domain": dict(rules.domain),
        "physics": proved(rules),
        "citation": next((_citation(law) for law in laws if _is_form_of(formula, law)), ""),
        "cautions": tuple(contradictions(formula, estimator.searched_, rules, X, y)),
        "alternatives": tuple(_candidate(each, sample) for each in estimator.front_),
        "references": tuple(law for law in references if np.isfinite(law.error)),
    }


def _is_form_of(formula: Node, law: KnownLaw) -> bool:
    return any(scaled(seed).form == formula.form for seed in law.seeds())


def _citation(law: KnownLaw) -> str:
    return f"This is the known law {law.name}, with the constants shown. {LAWS[law.name].source}"


def _candidate(formula: Node, sample: Sample, name: str = "") -> Candidate:
    error = float(np.sqrt(np.mean(sample.residuals(formula) ** 2)))
    known = np.isfinite(error) and len(values_of(formula))
    return Candidate(formula, error, name, uncertainty(formula, sample).stderr if known else None)


def _calibrated(law: Node, sample: Sample) -> Node:
    return polish(converged(law, sample, 1e-10), sample)[0]


def _notes(result: Fit, guessed: bool) -> tuple[str, ...]:
    notes = []
    if result.estimator.engine == "pysr":
        notes.append(f"PySR {require_pysr()} searched; symcorr refitted, checked and chose.")
    if len(result.estimator.sample_) > SEARCH_ROWS:
        notes.append(f"The form comes from {SEARCH_ROWS:,} random rows, its constants from all.")
    clock = result.estimator.rules_.clock
    if clock and (count := np.sum((result.problem.X[clock] <= 0) & (result.problem.y != 0))):
        notes.append(f"Rows at {clock} = 0, where the law is zero ({count}), are not fitted.")
    if guessed and result.validation:
        notes.append("If the guesses came from these rows, the held-out error is optimistic.")
    return tuple(notes)
