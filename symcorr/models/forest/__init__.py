"""Random forests and boosted trees, kept as plain arrays."""
