"""The CNN-Attention network and its tuning. Keras loads only when one is trained."""

from symcorr.models.network.estimator import CNNAttentionRegressor
from symcorr.models.network.model import NetworkModel, fit_network

__all__ = ["CNNAttentionRegressor", "NetworkModel", "fit_network"]
