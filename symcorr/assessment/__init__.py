"""Comparing models, distilling them into formulas, and remaining life."""
