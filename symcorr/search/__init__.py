"""The optimisers: arrays in, candidates out."""
