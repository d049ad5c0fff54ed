"""
Does ISO 9223 hold for zinc in India?
=====================================

A standard's law was fitted to other people's sites. We set its predictions beside zinc exposed at
35 sites in India, and ask whether its stated uncertainty holds there, and whether refitting helps.

Data: Natesan, Venkatachari, Palaniswamy and Rajeswari, Corrosion 64 (2008). The table exists only
in print, so this example needs your own copy of it.
"""

import sys
import warnings

import matplotlib.pyplot as plt
import numpy as np

import symcorr

try:
    zinc = symcorr.datasets.load_atmospheric_zinc()
except symcorr.DataError as error:
    print(error)
    sys.exit()

# %%
# The standard gives no corrosion at all in perfectly clean air, so we raise a pollutant that reads
# zero to the low end of its range. Some sites are hotter or saltier than it covers; they count too.
iso = symcorr.published_law("iso9223_zinc")
zinc = zinc.assign(**{name: zinc[name].clip(lower=iso.domain[name][0]) for name in ("SO2", "Cl")})
with warnings.catch_warnings(action="ignore", category=symcorr.ExtrapolationWarning):
    predicted, interval = iso.predict(zinc), iso.predict_interval(zinc)
within = zinc["rate"].between(interval["lower"], interval["upper"])

_, ax = plt.subplots(figsize=(6.4, 4.5), layout="constrained")
band = interval.assign(predicted=predicted).sort_values("predicted")
ax.fill_between(band["predicted"], band["lower"], band["upper"], alpha=0.2, label="90 % interval")
ax.loglog(band["predicted"], band["predicted"], label="ISO 9223")
ax.scatter(predicted, zinc["rate"], color=np.where(within, "C0", "C3"))
for row in (zinc["rate"] / predicted).nlargest(3).index:
    place = predicted[row], zinc["rate"][row]
    ax.annotate(zinc["site"][row], place, xytext=(6, -3), textcoords="offset points")
ax.set(xlabel="Predicted rate (µm/y)", ylabel="Measured rate (µm/y)", title="Zinc at 35 sites")
ax.xaxis.set_major_formatter("{x:g}")
ax.yaxis.set_major_formatter("{x:g}")
ax.legend(loc="lower right")

# %%
# Now keep the standard's shape, and refit only the multipliers of its two terms. The error of this
# law, and its interval, come from sites that each fit left out.
shape = iso.constants["value"].drop(["a1", "a2"]).to_dict()
local = symcorr.fit_law(zinc, "iso9223_zinc", fixed=shape, loss="log")
print(local.summary())

# %%
# What a local fit adds here is not a closer prediction, but an honest margin.
published_error = np.sqrt(np.mean(np.log(zinc["rate"] / predicted) ** 2))
print(
    f"The RMSE of ln rate is {published_error:.2f} as published and {local.validation.rmse:.2f} "
    f"refitted.\nThe standard's 90 % interval holds only {within.sum()} of the {len(zinc)} sites; "
    f"the local one is ×/÷ {np.exp(local.validation.width):.0f}."
)
plt.show()
