"""The formula: tree, parser, kernel, shape proofs, printers. Knows nothing of corrosion."""
