"""
Evolve a new law, or calibrate a known one?
===========================================

Marref and others (International Journal of Corrosion, 2013, 805167) evolved formulas of five
factors by genetic programming (GP), and fitted a known form by a genetic algorithm (GA). We repeat
their study, and judge each formula at a site that it has not seen.

Data: the Chinese national exposure network; probably Hou and Liang, Corrosion 55 (1999) 65.
"""

import sys
import warnings

import matplotlib.pyplot as plt
import numpy as np
import pandas as pd

import symcorr

try:
    steel = symcorr.datasets.load_atmospheric_steel_16_years().drop(columns="steel")
except symcorr.DataError as error:
    print(error)
    sys.exit()

# Most unseen sites lie outside the range of the other six in some factor. They are scored too.
warnings.simplefilter("ignore", symcorr.ExtrapolationWarning)


def formulas(table, **settings):
    """The paper picks the formula of least mean squared error plus nodes."""
    evolved = symcorr.fit_expression(table, require="all", effort="quick", cv=None, **settings)
    front = list(evolved.front["equation"])
    fitness = [np.mean((each.predict(table) - table["loss"]) ** 2) + each.size for each in front]
    found = {"GP, our pick": evolved, "GP, the paper's pick": front[np.argmin(fitness)]}
    if "outliers" not in settings:
        found["GA, Klinesmith's law"] = symcorr.fit_law(table, "klinesmith", cv=None, **settings)
    return found


for method, formula in formulas(steel, loss="log").items():
    print(f"{method} ({formula.size} nodes)\n  {formula}")

# %%
# Large losses rule a squared error. The paper tried a logarithmic one, and GP without outliers.
treatments = {
    "Squared error": {"loss": "squared"},
    "Log error": {"loss": "log"},
    "Outliers dropped": {"loss": "squared", "outliers": "drop"},
}
results = pd.concat(
    unseen.assign(treatment=treatment, method=method, predicted=formula.predict(unseen))
    for site, unseen in steel.groupby("site")
    for treatment, settings in treatments.items()
    for method, formula in formulas(steel[steel["site"] != site], **settings).items()
)
_, panels = plt.subplots(1, 3, figsize=(10, 4), sharex=True, sharey=True, layout="constrained")
for ax, (treatment, rows) in zip(panels, results.groupby("treatment", sort=False), strict=True):
    for (method, own), mark in zip(rows.groupby("method", sort=False), "o+x", strict=False):
        ax.loglog(own["loss"], own["predicted"].clip(5, 5000), mark, ms=4, alpha=0.6, label=method)
    ax.axline((30, 30), (500, 500), color="black", linewidth=0.8)
    ax.set(title=treatment, xlabel="Measured loss (µm)", xlim=(9, 1100))
panels[0].set_ylabel("Predicted at an unseen site (µm),\nshown within 5 to 5,000")
panels[1].legend(loc="upper left")

results["square"] = np.log(results["predicted"] / results["loss"]) ** 2
errors = results.pivot_table("square", "method", "treatment") ** 0.5
print("RMSE of ln loss at unseen sites", errors.round(2), sep="\n")

# %%
# The paper's zinc table is not public. This one is SIMULATED: ISO 9224 at invented sites, with
# 10 % scatter. It shows the two methods at work, and says nothing about zinc.
zinc = symcorr.datasets.load_simulated_steel().drop(columns="loss (µm)")
scatter = np.random.default_rng(0).lognormal(0, 0.1, len(zinc))
zinc["loss (µm)"] = symcorr.published_law("iso9224_zinc").predict(zinc) * scatter
print("GP:", symcorr.fit_expression(zinc, effort="quick", cv=3).verdict)
print("GA:", symcorr.fit_law(zinc, "iso9224_zinc", cv=3).verdict)

logs, sites = np.log(steel["loss"]), steel["site"]
mean = np.sqrt(np.mean((logs - [logs[sites != site].mean() for site in sites]) ** 2))
method, treatment = errors.stack().idxmin()
print(
    f"On real steel the best, {method} ({treatment.lower()}), scores {errors.min(axis=None):.2f} "
    f"against {mean:.2f} for the mean of the other sites. Seven sites cannot settle five factors."
)
plt.show()
