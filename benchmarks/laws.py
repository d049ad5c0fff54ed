"""How often ``fit_law`` finds NIST's certified fits, and how known laws fare on real zinc.

Needs ``SYMCORR_DATA``. Run ``python -m benchmarks.laws``; the timings are in ``laws_speed``.
"""

import os
import warnings
from pathlib import Path

import numpy as np
import pandas as pd
from scipy.optimize import least_squares

import symcorr
from benchmarks.harness import resumable, write_table
from symcorr.expression.parser import parse
from symcorr.expression.tree import evaluate

SEEDS = range(5)


def nist_problems():
    """Each one-input problem's name, formula, table and certified results."""
    folder = Path(os.environ["SYMCORR_DATA"]) / "nist_strd"
    for name, certified in pd.read_csv(folder / "certified.csv").groupby("dataset"):
        numbers = np.loadtxt(folder / f"{name}.dat", skiprows=60)
        if numbers.shape[1] == 2:
            model = certified["model"].iloc[0].split("y = ")[1].removesuffix(" + e")
            formula = model.replace("[", "(").replace("]", ")")
            table = pd.DataFrame(numbers, columns=["y", "x"])
            yield name, formula, table, certified.set_index("parameter")


def reaches(residuals, certified):
    return bool(residuals @ residuals <= certified["rss"].iloc[0] * 1.0001 + 1e-18)


@resumable
def symcorr_on_nist(formula, table, certified, seed, far):
    """Whether the certified fit is reached, and the worst relative error of a standard error."""
    start = certified["start1"].to_dict() if far else None
    options = {"loss": "squared", "groups": None, "cv": None, "random_state": seed}
    law = symcorr.fit_law(table, formula, start=start, **options)
    errors = law.constants["stderr"] / certified["sd"] - 1
    return reaches(law.predict(table) - table["y"], certified), errors.abs().max(skipna=False)


def marquardt_on_nist(formula, table, certified, start):
    tree = parse(formula)

    def residuals(values):
        columns = dict(zip(certified.index, values, strict=True), x=table["x"])
        return np.nan_to_num(evaluate(tree, columns) - table["y"].to_numpy(), nan=1e100)

    with np.errstate(all="ignore"):
        return reaches(least_squares(residuals, start, method="lm").fun, certified)


def nist():
    problems = [problem[1:] for problem in nist_problems()]
    rows = []
    for label, far in [("no starting values", False), ("NIST's far start", True)]:
        runs = np.array([[symcorr_on_nist(*p, seed, far) for p in problems] for seed in SEEDS])
        solved = ", ".join(f"{count:.0f}" for count in runs[:, :, 0].sum(axis=1))
        matched = ", ".join(map(str, (runs[:, :, 1] < 1e-3).sum(axis=1))) if far else "not compared"
        rows.append([f"fit_law, {label} (seeds 0–4)", solved, matched])
    for label, start in [("all ones", lambda c: np.ones(len(c))), ("NIST's far start", far_start)]:
        solved = sum(marquardt_on_nist(*p, start(p[2])) for p in problems)
        rows.append([f"SciPy's Levenberg–Marquardt, {label}", str(solved), "not compared"])
    header = ["Method", f"Solved, of {len(problems)}", "Standard errors within 0.1 %"]
    write_table("laws_nist", pd.DataFrame(rows, columns=header))


def far_start(certified):
    return certified["start1"].to_numpy()


def zinc():
    """ISO 9223 gives no rate at all in clean air, so zero pollution is raised to its range."""
    published = symcorr.published_law("iso9223_zinc")
    table = symcorr.datasets.load_atmospheric_zinc()
    table = table.assign(**{n: table[n].clip(lower=published.domain[n][0]) for n in ("SO2", "Cl")})
    shape = published.constants["value"].drop(["a1", "a2"]).to_dict()
    fits = {
        "ISO 9223, its two multipliers refitted": lambda **k: symcorr.fit_law(
            table, "iso9223_zinc", fixed=shape, **k
        ),
        "ISO 9223, all constants refitted": lambda **k: symcorr.fit_law(table, "iso9223_zinc", **k),
        "fit_expression": lambda **k: symcorr.fit_expression(table, **k),
    }
    errors = np.log(table["rate"] / published.predict(table))
    rows = [["ISO 9223 as published", np.sqrt(np.mean(errors**2))]]
    scores = {
        label: [fit(loss="log", random_state=seed, n_jobs=1).validation for seed in range(3)]
        for label, fit in fits.items()
    }
    rows += [[label, np.mean([score.rmse for score in own])] for label, own in scores.items()]
    rows.append(["The mean", np.mean([score.baseline_rmse for score in scores["fit_expression"]])])
    cells = [[label, f"{error:.2f}"] for label, error in rows]
    write_table("laws_zinc", pd.DataFrame(cells, columns=["Model", "Held-out RMSE of ln rate"]))


if __name__ == "__main__":
    warnings.simplefilter("ignore", UserWarning)
    nist()
    zinc()
