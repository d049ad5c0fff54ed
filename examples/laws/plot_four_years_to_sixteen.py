"""
Can four years of exposure predict the sixteenth?
=================================================

We fit a power law to each site's first four years of the Chinese national exposure network (as far
as we can tell, Hou and Liang, Corrosion 55 (1999) 65), and compare it with the later coupons.
"""

import sys

import matplotlib.pyplot as plt
import numpy as np

import symcorr

try:
    coupons = symcorr.datasets.load_atmospheric_steel_16_years()
except symcorr.DataError as error:
    print(error)
    sys.exit()

early = coupons.query("t <= 4")
law = symcorr.fit_law(early, "power", by="site", loss="log")
print(law.groups.round(2))

# %%
# Sixteen years is outside the law's valid range. ``predict`` would warn of that; ``compute`` does
# not, and here we extrapolate on purpose.
coupons["predicted"] = law.compute(coupons)
figure, ax = plt.subplots(layout="constrained")
for site, rows in coupons.sort_values("t").groupby("site"):
    (line,) = ax.loglog(rows["t"], rows["predicted"], label=site)
    ax.loglog(rows["t"], rows["loss"], ".", color=line.get_color())
ax.axvspan(4.3, 18, color="0.92", zorder=0)
ax.set(xlabel="Exposure, years (shaded: not fitted)", ylabel="Thickness loss, µm")
ax.set_xticks([1, 2, 4, 8, 16], [1, 2, 4, 8, 16])
ax.set_yticks([30, 100, 300], [30, 100, 300])
ax.minorticks_off()
ax.legend(fontsize="small")

# %%
# Where the rust stops protecting, the early years do not show it.
last = coupons.query("t == 16")
ratios = np.exp(np.log(last["loss"] / last["predicted"]).groupby(last["site"]).mean())
print(
    f"At 16 years the measured loss was {ratios.min():.1f} to {ratios.max():.1f} times the "
    f"forecast, the most at {ratios.idxmax()}."
)
plt.show()
