"""The constants of a formula whose shape is given: one set, or one for each of many groups."""
