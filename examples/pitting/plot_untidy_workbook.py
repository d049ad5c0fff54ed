"""
Which tests in this workbook would a fit never see?
===================================================

A workbook of pitting potentials has seven sheets, and its result column holds ``>800`` and
``Transpassive`` among the numbers. We read it as it was saved, and check whether the cells that
hold no number are a fair sample of the rest.

The 810 tests were compiled by Nyby et al., Scientific Data 8 (2021).
"""

import sys

import matplotlib.pyplot as plt

import symcorr

try:
    workbook = symcorr.datasets.original_file("pitting_potential")
except symcorr.DataError as error:
    print(error)
    sys.exit()

tests = symcorr.read_table(workbook)
print(*tests.attrs["notes"], sep="\n\n")

# %%
# ``Transpassive`` means that the alloy never pitted. The reader leaves those cells empty, so a fit
# would leave their rows out. ``replace=`` can mark them, here with a potential beyond any measured.
POTENTIAL, NEVER = "Epit, mV (SCE)", 1700
tests = symcorr.read_table(workbook, replace={"Transpassive": NEVER})
tests["PREN"] = tests["Cr"] + 3.3 * tests["Mo"] + 16 * tests["N"].fillna(0)
tests = tests[tests["Material class"].isin(["Fe Alloy", "NiCrMo Alloy"])]
tests = tests.dropna(subset=["PREN", POTENTIAL])
pitted, sound = tests[tests[POTENTIAL] != NEVER], tests[tests[POTENTIAL] == NEVER]

_, axes = plt.subplots(figsize=(7, 4.4), layout="constrained")
axes.scatter(pitted["PREN"], pitted[POTENTIAL], s=14, alpha=0.5, label="a number or a limit")
axes.scatter(sound["PREN"], sound[POTENTIAL], marker="^", alpha=0.6, label="'Transpassive'")
axes.set_yticks([-500, 0, 500, 1000, NEVER], ["−500", "0", "500", "1000", "no pit"])
axes.set(xlabel="PREN", ylabel="Pitting potential (mV, SCE)", title="Iron and nickel alloys")
axes.legend(loc="lower right", title="The cell holds")

# %%
# The gaps are not at random.
resistant = (tests["PREN"] >= 40).sum()
lost = (sound["PREN"] >= 40).sum()
print(
    f"The {len(sound)} tests with no number have a median PREN of {sound['PREN'].median():.0f}, "
    f"against {pitted['PREN'].median():.0f} for the other {len(pitted)}.\n"
    f"At PREN 40 and above, a fit would miss {lost} of {resistant} tests, all of them passes,\n"
    "so it would understate the resistance of the best alloys."
)
plt.show()
