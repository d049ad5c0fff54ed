"""The pitting judgement: `fit_pitting` and its estimator."""
