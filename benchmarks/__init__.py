"""Measurements for the manual. Run each as ``python -m benchmarks.<name>``."""
