"""One explanation for any model, and its physics check."""
