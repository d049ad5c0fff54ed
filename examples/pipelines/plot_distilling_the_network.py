"""
Can the network be written down as a law?
=========================================

A network cannot go into a report or a spreadsheet. We distil one into a formula, and see what is
lost: first against the network, then against pits at digs that neither has seen.

Data: Velázquez, Caleyo, Valor and Hallen, Corrosion 65 (2009) 332 and 66 (2010) 016001.
"""

import sys
import warnings

import matplotlib.pyplot as plt
import numpy as np
from sklearn.model_selection import GroupShuffleSplit

import symcorr

try:
    soil = symcorr.datasets.load_soil_pitting().drop(columns="soil_class")
    digs = soil.groupby(["pH", "re", "wc"]).ngroup()
    split = GroupShuffleSplit(1, test_size=0.25, random_state=0).split(soil, groups=digs)
    known, unseen = (soil.iloc[rows] for rows in next(split))
    network = symcorr.fit_network(known, cv=None)
except symcorr.DataError as error:
    print(error)
    sys.exit()

# %%
# The formula learns from the network's predictions near the data, never from a measurement. Its
# fidelity comes from fresh points.
law = symcorr.distill(network, known, effort="quick")
print(law.verdict, *law.description(), sep="\n")
law.plot()

# %%
# Do the two lean on the same inputs, in the same directions?
models = {"Network": network, "Formula": law}
explanations = {name: symcorr.explain(model, known, "effects") for name, model in models.items()}
symcorr.plot_explanations(explanations)

shared = explanations["Formula"].agreement_with(explanations["Network"])
print(f"They give {100 * shared:.0f} % of the importance to the same inputs.")

# %%
# A few of the unseen digs lie outside the ranges of the known ones. They are scored too.
with warnings.catch_warnings(action="ignore", category=symcorr.ExtrapolationWarning):
    predictions = {name: model.predict(unseen) for name, model in models.items()}
predictions["Mean"] = np.exp(np.log(known["dmax"]).mean())
errors = {
    name: np.sqrt(np.mean(np.log(predicted / unseen["dmax"]) ** 2))
    for name, predicted in predictions.items()
}
print(
    f"On {len(unseen)} unseen pits, the RMSE of ln depth is {errors['Network']:.2f} for the "
    f"network, {errors['Formula']:.2f} for its formula of {law.size} nodes, and "
    f"{errors['Mean']:.2f} for the mean."
)
plt.show()
