"""
Does PySR find a better law?
============================

We give the same pits in buried pipelines to both of symcorr's engines. Both are judged alike: by
the error at sites that the search never saw. This needs the ``pysr`` extra, and takes minutes.

The measurements are those of Velázquez et al., Corrosion 65 (2009).
"""

import sys

import matplotlib.pyplot as plt

import symcorr

# The catalogue is left out, so that each formula is its engine's own.
keywords = {"effort": "quick", "catalogue": False, "cv": 3}
try:
    pits = symcorr.datasets.load_soil_pitting()
    laws = {"pysr": symcorr.fit_expression(pits, engine="pysr", **keywords)}
except symcorr.DataError as error:
    print(error)
    sys.exit()

# %%
# PySR's result is an ordinary equation: refitted, zero at the start, and never shrinking.
print(laws["pysr"].summary())

# %%
# The built-in search gets the same rows and the same folds.
laws["gp"] = symcorr.fit_expression(pits, **keywords)

_, axes = plt.subplots(1, 2, figsize=(8.4, 4.2), layout="constrained", sharex=True, sharey=True)
for ax, (engine, law) in zip(axes, laws.items(), strict=True):
    law.plot("parity", ax=ax)
    ax.set_title(f'engine="{engine}"')

# %%
# An input that two different searches both keep is the likelier to matter.
shared = [name for name in laws["gp"].inputs if name in laws["pysr"].inputs]
print(
    f"Held-out error in ln(depth): {laws['pysr'].validation.rmse:.2f} with PySR, "
    f"{laws['gp'].validation.rmse:.2f} with the built-in search, and "
    f"{laws['gp'].validation.baseline_rmse:.2f} for the mean. Both use {', '.join(shared)}."
)
plt.show()
