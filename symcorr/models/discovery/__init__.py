"""Finding a formula: `fit_expression` and its estimator."""
