"""
Will this alloy pit in that water?
==================================

We call an alloy prone to pitting where its pitting potential is below 300 mV, map that against
temperature and chloride, and ask whether the map would hold in another laboratory.

The 368 measurements come from 34 studies, compiled by Nyby et al., Scientific Data 8 (2021).
"""

import sys

import matplotlib.pyplot as plt

import symcorr

try:
    tests = symcorr.datasets.load_pitting_potential()
except symcorr.DataError as error:
    print(error)
    sys.exit()

tests = tests.rename(columns={"Cl": "Cl (mol/L)", "T": "T (°C)"})
tests["pitting"] = tests.pop("Epit") < 300

# %%
# The model adds PREN from chromium and molybdenum, and holds out whole studies, since it
# recognises ``reference`` as their label. The map is for a 17-12-2 stainless steel at pH 7.
model = symcorr.fit_pitting(tests)
model.plot("map", x="T (°C)", y="Cl (mol/L)", at={"Cr": 17, "Ni": 12, "Mo": 2, "pH": 7})
print(model.summary())

# %%
# Papers often hold out random rows instead. A held-out row then has near twins in the training
# set: the same alloy and the same apparatus, at the next temperature.
flattered = symcorr.fit_pitting(tests, groups=None)

_, (left, right) = plt.subplots(1, 2, figsize=(8.4, 4.2), layout="constrained")
flattered.plot("roc", ax=left)
model.plot("roc", ax=right)

# %%
# The model knows the studies that it has seen. Its map should not be trusted for a new one.
print(
    f"AUC {flattered.validation.auc:.2f} on random rows, but {model.validation.auc:.2f} on studies "
    "that the model has not seen; guessing scores 0.50."
)
plt.show()
