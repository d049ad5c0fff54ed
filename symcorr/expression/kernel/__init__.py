"""The compiled kernel, which evaluates and fits whole generations of formulas in one call."""
