"""Every kind of model on the same held-out sites, and which one to use."""

from symcorr.assessment.comparison.contest import compare
from symcorr.assessment.comparison.result import Comparison

__all__ = ["Comparison", "compare"]
