"""The estimators, the ``fit_*`` functions, validation and saving."""
