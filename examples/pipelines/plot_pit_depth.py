"""
How deep will the pits be on a buried pipeline?
===============================================

We fit the CNN-Attention network to 250 pits, as it was published and with symcorr's defaults, and
judge both at digs that they have not seen.

The pits were measured by Velázquez, Caleyo, Valor and Hallen, Corrosion 65 (2009) 332.
"""

import sys

import matplotlib.pyplot as plt
import numpy as np
import pandas as pd

import symcorr

# sphinx_gallery_thumbnail_number = 2

try:
    digs = symcorr.datasets.load_soil_pitting().drop(columns="soil_class")
    model = symcorr.fit_network(digs, n_jobs=1)
except symcorr.DataError as error:
    print(error)
    sys.exit()

print(model.summary())

# %%
# The published network learns the raw depth. We let it learn the log, as the default does, so
# that the two are judged on one scale.
published = symcorr.fit_network(digs, preset="paper", loss="log", n_jobs=1)

_, axes = plt.subplots(1, 2, figsize=(8.6, 4.6), layout="constrained")
for ax, network, name in zip(axes, (published, model), ("Published", "Default"), strict=True):
    network.plot("parity", ax=ax)
    ax.set_title(f"{name} network\n{ax.get_title()}")

# %%
# Follow a pipe in the median soil through the ages that the table covers. An inspection is
# planned on the upper bound, not on the typical depth.
ages = np.linspace(*model.domain["t"])
_, ax = plt.subplots(figsize=(6, 4), layout="constrained")
for coating, label in [("NC", "Bare"), ("CTC", "Coal tar")]:
    pipe = pd.DataFrame(model.typical | {"t": ages, "coating": coating})
    (line,) = ax.plot(ages, model.predict(pipe), label=f"{label}, typical")
    upper = model.predict_upper(pipe, level=0.95)
    ax.plot(ages, upper, "--", color=line.get_color(), label=f"{label}, 95 % upper bound")
ax.set(xlabel="Age (years)", ylabel="Deepest pit (mm)", ylim=(0, None))
ax.legend(frameon=False)

# %%
# The default is much the closer of the two, and still only a rough guide.
ours, theirs = (np.exp(network.validation.width) for network in (model, published))
print(
    f"At a new dig, 9 pits in 10 are within a factor of {ours:.1f} of the default network's "
    f"depth, and within {theirs:.1f} of the published network's."
)
plt.show()
