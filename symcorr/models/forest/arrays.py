"""A fitted forest as plain arrays, which need no particular scikit-learn to be read or used."""

from collections.abc import Iterable
from dataclasses import dataclass
from typing import Any, NamedTuple, Self

import numpy as np
import pandas as pd

from symcorr.models.features import Feature, encode
from symcorr.models.stored import Array
from symcorr.table.columns import Column

LEAF = -1

_KINDS = ("int32", "int32", "int32", "float64", "float64", "int32")


class Tree(NamedTuple):
    """One tree, with an entry for each node in every array; the root comes first.

    A row goes to the node ``left`` if its ``feature`` is at most ``threshold``, and otherwise to
    ``right``. At a leaf both are `LEAF`, and ``value`` is the prediction. ``weight`` counts the
    training rows that reached a node, which Shapley values need.
    """

    feature: Array
    left: Array
    right: Array
    threshold: Array
    value: Array
    weight: Array

    @classmethod
    def of(cls, fitted: Any) -> Self:
        """The tree of a fitted scikit-learn regressor, in the units that it was grown in."""
        tree = fitted.tree_
        left, right = tree.children_left, tree.children_right
        feature = np.where(left == LEAF, LEAF, tree.feature)
        value, weight = tree.value[:, 0, 0], tree.weighted_n_node_samples
        return cls(*map(np.array, (feature, left, right, tree.threshold, value, weight), _KINDS))

    def fault(self, width: int) -> str | None:
        """What makes these arrays no tree over so many features, if anything does."""
        size = self.left.size
        if size == 0 or any(array.shape != (size,) for array in self):
            return "has arrays of unequal length"
        if tuple(array.dtype.name for array in self) != _KINDS:
            return "has an array of the wrong type"
        if not np.isfinite([self.threshold, self.value]).all():
            return "has values that are not finite"
        if np.any(self.weight <= 0):
            return "has a node that no row reached"
        splits = np.flatnonzero((self.left != LEAF) | (self.right != LEAF))
        if np.any((self.feature[splits] < 0) | (self.feature[splits] >= width)):
            return "splits on an input that the model does not have"
        children = np.concatenate([self.left[splits], self.right[splits]])
        if np.any((children < 0) | (children >= size)):
            return "points to a node that it does not have"
        if np.any(children <= np.tile(splits, 2)):
            return "has a branch that leads backwards"
        if not np.array_equal(np.sort(children), np.arange(1, size)):
            return "has a node with no parent, or with two"
        return None


@dataclass(frozen=True, eq=False)
class Forest:
    """Trees over named features, predicting their mean. No forest is made without being checked.

    Attributes
    ----------
    features : tuple of Feature
        What the trees' feature indices stand for.
    trees : tuple of Tree
    """

    features: tuple[Feature, ...]
    trees: tuple[Tree, ...]

    def __post_init__(self) -> None:
        if not self.trees or not self.features:
            raise ValueError("the forest has no trees, or no inputs")
        for number, tree in enumerate(self.trees, start=1):
            if fault := tree.fault(len(self.features)):
                raise ValueError(f"tree {number} {fault}")

    @property
    def columns(self) -> tuple[str, ...]:
        """The column behind each feature; that of a category comes once for each level."""
        return tuple(feature.column for feature in self.features)

    def check_reads(self, columns: Iterable[Column]) -> None:
        """Refuse a forest that splits on anything but these columns and their levels."""
        known = {Feature(each.name, level) for each in columns for level in each.levels or [None]}
        if strange := [feature for feature in self.features if feature not in known]:
            raise ValueError(f"the forest reads {str(strange[0])!r}, which is not an input")

    def matrix(self, frame: pd.DataFrame) -> np.ndarray:
        """The rows of a frame as the trees see them."""
        return encode(frame, self.features)

    def predict(self, frame: pd.DataFrame) -> np.ndarray:
        """The mean of the trees' predictions for each row."""
        from symcorr.models.forest.kernel import add_leaves

        matrix, total = self.matrix(frame), np.zeros(len(frame))
        for tree in self.trees:
            add_leaves(tree, matrix, total)
        return total / len(self.trees)

    def for_shap(self) -> dict[str, Any]:
        """The forest as ``shap.TreeExplainer`` takes it, to explain rows of `matrix`."""
        trees = [
            {
                "children_left": tree.left,
                "children_right": tree.right,
                "children_default": tree.left,
                "features": tree.feature,
                "thresholds": tree.threshold,
                "values": tree.value[:, None] / len(self.trees),
                "node_sample_weight": tree.weight.astype(float),
            }
            for tree in self.trees
        ]
        return {"trees": trees, "input_dtype": np.float64, "internal_dtype": np.float64}
