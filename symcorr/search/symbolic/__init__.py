"""The search for a formula: seeds, genetic programming, and selection by description length."""
