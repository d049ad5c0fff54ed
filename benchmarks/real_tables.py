"""Each tool's error at held-out sites of five real tables, over a random forest's."""

import matplotlib.pyplot as plt
import numpy as np
import pandas as pd
from scipy.stats import gmean
from sklearn.ensemble import RandomForestRegressor

import symcorr
from benchmarks import peers
from benchmarks.harness import resumable, search_version, write_plot, write_table
from benchmarks.real_protocol import SEEDS, TABLES, forest_score, score, splits

PEERS = {"Operon": peers.operon, "gplearn": peers.gplearn}


@resumable
def fold(tool, name, seed, number, version):
    """The predictions of one fold's test rows, and the size of its formula."""
    table = TABLES[name]
    X, y, sites = table.load()
    train, test = splits(name, seed)[number]
    if tool == "symcorr":
        rows = X.assign(**{table.target: y}).iloc[train]
        equation = symcorr.fit_expression(rows, table.target, groups=sites[train], cv=None)
        return equation.compute(X.iloc[test]), equation.size
    z = table.scaled(y.to_numpy()[train])
    found = PEERS[tool](X.iloc[train], z, out_of_bag_noise(X.iloc[train], z), seed)
    with np.errstate(all="ignore"):
        predicted = found.predict(X.iloc[test])
        return np.exp(predicted) if table.logged else predicted, found.size


def out_of_bag_noise(X, z):
    forest = RandomForestRegressor(100, min_samples_leaf=2, oob_score=True, random_state=0)
    return float(np.std(z - forest.fit(pd.get_dummies(X), z).oob_prediction_))


def measure(tool, name):
    """The error over the forest's, the sizes, and how many predictions were not finite.

    Those are scored as the training rows' median, which flatters a tool that has any.
    """
    table, version = TABLES[name], None if tool in PEERS else search_version()
    y = table.load()[1].to_numpy()
    predicted, sizes, failures = np.empty((len(SEEDS), len(y))), [], 0
    for row, seed in zip(predicted, SEEDS, strict=True):
        for number, (train, test) in enumerate(splits(name, seed)):
            values, size = fold(tool, name, seed, number, version)
            with np.errstate(all="ignore"):
                finite = np.isfinite(table.scaled(values))
            row[test] = np.where(finite, values, np.median(y[train]))
            sizes.append(size)
            failures += np.sum(~finite)
    return score(name, predicted) / forest_score(name), sizes, failures


def main():
    rows, ratios = [], {}
    for tool in ["symcorr", *PEERS]:
        errors, sizes, failures = zip(*(measure(tool, name) for name in TABLES), strict=True)
        ratios[tool] = dict(zip(TABLES, errors, strict=True))
        figures = ratios[tool] | {"Geometric mean": gmean(errors), "Worst": max(errors)}
        counts = {"Median nodes": f"{np.median(sizes):.0f}", "Non-finite": sum(failures)}
        rows.append({"Tool": tool} | {k: f"{v:.2f}" for k, v in figures.items()} | counts)
    write_table("real_tables", pd.DataFrame(rows))

    figure, ax = plt.subplots(figsize=(6.5, 3.2))
    pd.DataFrame(ratios).plot.bar(ax=ax, rot=0, ylabel="Held-out error over the forest's")
    ax.axhline(1, color="black", linewidth=0.8)
    write_plot("real_tables", figure)


if __name__ == "__main__":
    main()
