"""Quantities, units, published laws and chemistry. Knows nothing of fitting."""
