"""How often each tool recovers a known law from noisy rows, and in how much CPU time.

``python -m benchmarks.recovery`` runs the twelve development laws, and with ``fresh`` ten from
other fields, for symcorr alone. The tools take turns on each problem, so that their times see
the same machine.
"""

import sys

import matplotlib.pyplot as plt
import numpy as np
import pandas as pd

import symcorr
from benchmarks import peers
from benchmarks.harness import resumable, search_version, timed, write_plot, write_table
from benchmarks.recovery_protocol import NOISE, SEEDS, USELESS, laws
from symcorr.search.sample import kernel

EFFORTS = {"symcorr": "normal", "symcorr, quick": "quick"}
PEERS = {"Operon": peers.operon, "gplearn": peers.gplearn}


@resumable
def run(tool, law, seed, version):
    X, y = law.training(seed)
    if tool in PEERS:
        found, seconds = timed(PEERS[tool], X, np.log(y), NOISE, seed)
        recovered = law.is_recovered(lambda new: np.exp(found.predict(new)))
    else:
        options = {"cv": None, "catalogue": False, "effort": EFFORTS[tool], "random_state": seed}
        found, seconds = timed(symcorr.fit_expression, X.assign(y=y), **options)
        recovered = law.is_recovered(found.compute)
    useless = not set(found.inputs).isdisjoint(USELESS)
    return {"recovered": recovered, "useless": useless, "seconds": seconds}


def measure(chosen, tools):
    kernel()
    records = []
    for law in chosen:
        for seed in SEEDS:
            for tool in tools:
                result = run(tool, law, seed, None if tool in PEERS else search_version())
                records.append({"tool": tool, "law": law.name} | result)
    return pd.DataFrame(records)


def summary(runs):
    means = runs.groupby("tool", sort=False)[["recovered", "useless", "seconds"]].mean()
    table = pd.DataFrame(
        {
            "Tool": means.index,
            "Recovered": means["recovered"].map("{:.0%}".format),
            "Useless columns": means["useless"].map("{:.0%}".format),
            "CPU s a fit": means["seconds"].map("{:.2f}".format),
        }
    )
    if "Operon" in means.index:
        table["Time over Operon's"] = (means["seconds"] / means["seconds"]["Operon"]).round(2)
    return table


def plot(runs):
    counts = runs.groupby(["law", "tool"], sort=False)["recovered"].sum().unstack(sort=False)
    figure, ax = plt.subplots(figsize=(5.5, 0.33 * len(counts) + 0.8))
    ax.imshow(counts, cmap="Greens", vmin=0, vmax=1.6 * len(SEEDS), aspect="auto")
    for (row, column), count in np.ndenumerate(counts):
        ax.text(column, row, count, ha="center", va="center")
    ax.set_xticks(range(counts.shape[1]), counts.columns)
    ax.set_yticks(range(len(counts)), counts.index)
    ax.set_title(f"Seeds on which the law was recovered, of {len(SEEDS)}")
    return figure


def main(fresh):
    name = "fresh" if fresh else "recovery"
    runs = measure(laws(f"{name}_laws.csv"), [*EFFORTS] if fresh else [*EFFORTS, *PEERS])
    write_table(name, summary(runs))
    write_plot(name, plot(runs))


if __name__ == "__main__":
    main(fresh="fresh" in sys.argv[1:])
