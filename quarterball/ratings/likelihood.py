"""Maximising the Dixon-Coles likelihood, with normal priors."""

import math
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from quarterball.grid import DEFAULT_RHO
from quarterball.markets import Floats

Ints = NDArray[np.intp]
_MAX_RHO = 0.3
_FLOOR = 1e-6  # fixes the scale that attack and defence share, and holds a side that never scored
_LEAGUE_SHRINKAGE = 4.0  # on a league's mean rating, in units of a team's
_LEVEL, _HOME_ADVANTAGE = math.log(1.35), math.log(1.25)


class Pairings(NamedTuple):
    """Matches between the same sides, in one competition and at one kind of ground, with their sums."""

    host: Ints
    guest: Ints
    league: Ints
    lift: Floats  # 1/2, or 0 on neutral ground
    sums: Floats  # seven rows


class Optimum(NamedTuple):
    """In logarithms, but for rho."""

    attack: Floats
    defence: Floats
    variance: Floats  # of each, by team
    level: Floats
    advantage: Floats
    rho: Floats


def _prior(home_league: Ints, strength: Floats, shrinkage: float) -> tuple[Floats, Floats]:
    """Each team is drawn towards its league's mean, and that mean more loosely towards `strength`."""
    size, leagues = len(home_league), len(strength)
    members = np.bincount(home_league)[home_league]
    teams = shrinkage * (np.eye(size) - (home_league[:, None] == home_league) / (members + _LEAGUE_SHRINKAGE))
    # The league-wide terms have priors too, so that a handful of results cannot send them astray.
    precision = np.diag(_FLOOR + shrinkage * np.repeat([0.0, 1.0, 8.0], [2 * size, leagues, leagues]))
    precision[:size, :size] += teams
    precision[size : 2 * size, size : 2 * size] += teams
    own = strength[home_league]
    return np.concatenate([own, -own, np.repeat([_LEVEL, _HOME_ADVANTAGE], leagues)]), precision


def maximise(pairings: Pairings, home_league: Ints, strength: Floats, shrinkage: float) -> Optimum:
    """Fisher scoring: the exact gradient, with the curvature of its Poisson part."""
    host, guest, league, lift, sums = pairings
    size, leagues, count = len(home_league), len(strength), len(host)
    mean, precision = _prior(home_league, strength, shrinkage)
    terms = len(mean)
    # A row for each pairing's home attack, then one for each away attack.
    attacker, defender = np.concatenate([host, guest]), size + np.concatenate([guest, host])
    both = np.concatenate([league, league])
    level, advantage, ground = 2 * size + both, 2 * size + leagues + both, np.concatenate([lift, -lift])
    matches, goals = np.concatenate([sums[0], sums[0]]), sums[1:3].ravel()
    nil_nil, lost_by_one, one_all = sums[3], sums[4:6].ravel(), np.bincount(league, sums[6], leagues)
    plain = np.concatenate([attacker, defender, level])
    above = np.concatenate([attacker * terms + defender, attacker * terms + level, defender * terms + level])
    beside = plain * terms + np.tile(advantage, 3)
    rho_precision = _FLOOR + 30 * shrinkage
    values, rho = mean.copy(), np.full(leagues, DEFAULT_RHO)
    for _ in range(100):
        rate = np.exp(values[attacker] + values[defender] + values[level] + values[advantage] * ground)
        product, own_rho = rate[:count] * rate[count:], rho[both]
        nil_slope = -product / np.maximum(1 - product * own_rho[:count], 0.1)  # of log tau in rho
        one_slope = rate / np.maximum(1 + rate * own_rho, 0.1)
        nil_pull, one_pull = nil_nil * nil_slope, lost_by_one * one_slope
        expected = matches * rate
        surplus = goals - expected + own_rho * (np.concatenate([nil_pull, nil_pull]) + one_pull)
        rho_gradient = np.bincount(league, nil_pull, leagues) + np.bincount(both, one_pull, leagues)
        rho_gradient -= one_all / (1 - rho) + rho_precision * (rho - DEFAULT_RHO)
        rho_curvature = np.bincount(league, nil_pull * nil_slope, leagues) + rho_precision
        rho_curvature += np.bincount(both, one_pull * one_slope, leagues) + one_all / (1 - rho) ** 2

        gradient = np.bincount(plain, np.concatenate([surplus] * 3), terms)
        gradient += np.bincount(advantage, surplus * ground, terms) - precision.dot(values - mean)
        thrice, at_home = np.concatenate([expected] * 3), expected * ground
        upper = np.bincount(above, thrice, terms**2) + np.bincount(
            beside, np.concatenate([at_home] * 3), terms**2
        )
        curvature = upper.reshape(terms, terms) + upper.reshape(terms, terms).T + precision
        diagonal = np.bincount(plain, thrice, terms) + np.bincount(advantage, at_home * ground, terms)
        curvature.flat[:: terms + 1] += diagonal
        step = np.linalg.solve(curvature, gradient)
        values += step / max(1.0, np.abs(step).max())
        rho_step = np.clip(rho + rho_gradient / rho_curvature, -_MAX_RHO, _MAX_RHO) - rho
        rho += rho_step
        if step.dot(gradient) + rho_step.dot(rho_step * rho_curvature) < 1e-3:
            break
    variance = (1 / curvature.diagonal()[: 2 * size]).reshape(2, size).mean(axis=0)
    attack, defence, *rest = np.split(values, [size, 2 * size, 2 * size + leagues])
    return Optimum(attack, defence, variance, rest[0], rest[1], rho)
