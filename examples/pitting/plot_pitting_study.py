"""
Does the in-situ pH help to judge pitting?
==========================================

A short version of the study by Qu et al., Frontiers in Materials (2021): five classifiers, the
correlation map, and a forest with and without descriptors.

**The 100 tests are simulated**, by a rule in which acid brine pits. The scores show that the
method can find such a rule. They are no evidence about steel.
"""

import matplotlib.pyplot as plt
from sklearn import ensemble, naive_bayes, neighbors, svm
from sklearn.metrics import RocCurveDisplay
from sklearn.model_selection import StratifiedShuffleSplit, cross_val_score, train_test_split
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import MinMaxScaler

import symcorr

tests = symcorr.datasets.load_simulated_pitting()
X, y = tests.drop(columns="pitting"), tests["pitting"] == "yes"

# %%
# Model II may use the descriptors. It computes the pH at pressure from each test's gas and water,
# so the bands of equal pH run diagonally across the map.
model = symcorr.fit_pitting(tests)
model.plot("map", x="CO2 (MPa)", y="HCO3 (mg/L)", at={"T (°C)": 80})

# %%
# Selection keeps the pH, and drops what repeats another input or adds nothing.
model.plot("importance")

# %%
# Why a forest? The paper compares five classifiers on the raw inputs. It repeats each split 100
# times; five repeats are enough for a sketch.
classifiers = {
    "Forest": ensemble.RandomForestClassifier(max_depth=40, random_state=0),
    "SVC": svm.SVC(C=170, gamma=0.5),
    "Boosting": ensemble.GradientBoostingClassifier(max_depth=10, random_state=0),
    "Naive Bayes": naive_bayes.GaussianNB(),
    "Neighbours": neighbors.KNeighborsClassifier(2),
}
shares = [0.4, 0.6, 0.8, 0.9]
X_train, X_test, y_train, y_test = train_test_split(X, y, test_size=0.4, stratify=y, random_state=0)

_, (left, right) = plt.subplots(1, 2, figsize=(9, 4.2), layout="constrained")
for name, classifier in classifiers.items():
    pipeline = make_pipeline(MinMaxScaler(), classifier)
    splits = [StratifiedShuffleSplit(5, train_size=share, random_state=0) for share in shares]
    f1 = [cross_val_score(pipeline, X, y, cv=split, scoring="f1").mean() for split in splits]
    left.plot(shares, f1, "o-")
    pipeline.fit(X_train, y_train)
    RocCurveDisplay.from_estimator(pipeline, X_test, y_test, name=name, ax=right)
left.set(xlabel="Share of the simulated tests trained on", ylabel="F1 on the rest")
right.set(xlabel="Share of false alarms", ylabel="Share of pitting caught")

# %%
# Salinity, sodium and chloride say the same thing, as do calcium and magnesium. Selection keeps
# at most one of each group.
water = X.loc[:, "Salinity (g/L)":"CO2/H2S"].corr()
_, ax = plt.subplots(layout="constrained")
plt.colorbar(ax.imshow(water, cmap="RdBu", vmin=-1, vmax=1), label="Pearson correlation")
ax.set_xticks(range(len(water)), water.columns, rotation=90)
ax.set_yticks(range(len(water)), water.columns)

# %%
# Model I has only the raw inputs to choose from. A hundred tests are too few to tell two good
# models apart, so we judge both on 2,000 fresh ones, as only a simulation allows.
new = symcorr.datasets.load_simulated_pitting(rows=2000, random_state=1)
for name, descriptors in {"I": False, "II": True}.items():
    model = symcorr.PittingClassifier(descriptors=descriptors).fit(X, y)
    wrong = 1 - model.score(new, new["pitting"] == "yes")
    print(f"Model {name} is wrong on {wrong:.0%} of them, using {', '.join(model.inputs_)}.")
plt.show()
