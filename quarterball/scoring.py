"""Proper scores of 1X2 forecasts; lower is better. A row is a match, and an outcome is a 1 among 0s."""

import numpy as np

from quarterball.markets import Floats


def rps(forecasts: Floats, outcomes: Floats) -> Floats:
    """The ranked probability score, for which a draw is nearer a home win than an away win is."""
    scores: Floats = (np.cumsum(forecasts - outcomes, axis=1)[:, :2] ** 2).mean(axis=1)
    return scores


def log_loss(forecasts: Floats, outcomes: Floats) -> Floats:
    scores: Floats = -np.log(np.maximum((forecasts * outcomes).sum(axis=1), 1e-12))
    return scores


def brier(forecasts: Floats, outcomes: Floats) -> Floats:
    scores: Floats = ((forecasts - outcomes) ** 2).sum(axis=1)
    return scores
