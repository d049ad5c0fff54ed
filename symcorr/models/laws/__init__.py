"""Known laws: calibrated on a table, or with their published constants."""
