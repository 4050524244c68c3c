"""Attack and defence ratings: a time-weighted, shrunk Dixon-Coles fit."""

import math
from collections.abc import Sequence
from datetime import date
from typing import Annotated, NamedTuple

import numpy as np
from msgspec import Meta, Struct

from quarterball.errors import InputError
from quarterball.grid import DEFAULT_RHO, MAX_RATE, Rates
from quarterball.markets import Floats

MAX_TEAMS = 2000  # the fit holds a matrix of teams by teams
_MAX_RHO = 0.3


class Played(NamedTuple):
    """A finished match's score after 90 minutes."""

    day: date
    home: str
    away: str
    home_goals: int
    away_goals: int
    neutral: bool = False


class FitSettings(Struct, frozen=True, forbid_unknown_fields=True):
    decay_per_day: Annotated[float, Meta(ge=0, le=1)] = 0.0019
    # The precision of a normal prior on each log rating: about as many average goals as this.
    shrinkage: Annotated[float, Meta(ge=0, le=1e4)] = 6.0


class TeamRating(NamedTuple):
    """Multiples of an average side's goals scored and conceded; a high defence concedes more."""

    attack: float
    defence: float
    matches: float  # after decay


# A side that a league has not seen has usually just been promoted.
UNSEEN = TeamRating(attack=0.79, defence=1.17, matches=0.0)


class Ratings(NamedTuple):
    teams: dict[str, TeamRating]
    average_goals: float  # of an average side against another on neutral ground
    home_advantage: float
    rho: float

    def rates(self, home: str, away: str, neutral: bool = False) -> Rates:
        host, guest = self.teams.get(home, UNSEEN), self.teams.get(away, UNSEEN)
        # Split evenly, so that neutral ground changes the balance and hardly the total.
        lift = 1.0 if neutral else math.sqrt(self.home_advantage)
        return Rates(
            min(self.average_goals * host.attack * guest.defence * lift, MAX_RATE),
            min(self.average_goals * guest.attack * host.defence / lift, MAX_RATE),
            self.rho,
        )


def fit_ratings(
    results: Sequence[Played], settings: FitSettings | None = None, as_of: date | None = None
) -> Ratings:
    """Fit on the matches before `as_of`, or on them all, with weights that decay from that day."""
    settings = settings or FitSettings()
    if as_of:
        results = [match for match in results if match.day < as_of]
    if not results:
        raise InputError(
            "there is no finished match to fit ratings on" + (f" before {as_of}" if as_of else "")
        )
    days, homes, aways, home_goals, away_goals, neutrals = zip(*results, strict=True)
    names = sorted({*homes, *aways})
    if len(names) > MAX_TEAMS:
        raise InputError(f"the results name {len(names)} teams; one fit takes at most {MAX_TEAMS}")
    number = {name: index for index, name in enumerate(names)}.__getitem__
    size, count = len(names), len(results)
    day = np.fromiter(map(date.toordinal, days), np.float64, count)
    weight = np.exp(settings.decay_per_day * (day - (as_of.toordinal() if as_of else day.max())))
    home, away = (np.fromiter(map(number, side), np.int64, count) for side in (homes, aways))
    scored, conceded = (np.fromiter(goals, np.int64, count) for goals in (home_goals, away_goals))

    # Matches between the same sides at the same kind of ground enter only through their sums.
    keys, pairing = np.unique(
        (home * size + away) * 2 + np.fromiter(neutrals, np.bool_, count), return_inverse=True
    )
    low = np.where((scored < 2) & (conceded < 2), 2 * scored + conceded, 4)
    by_score = np.bincount(low * len(keys) + pairing, weight, 5 * len(keys)).reshape(5, -1)
    host, guest, lift = keys // 2 // size, keys // 2 % size, (1 - keys % 2) / 2
    sums = _Sums(
        attacker=np.concatenate([host, guest]),
        defender=np.concatenate([guest, host]),
        ground=np.concatenate([lift, -lift]),
        matches=np.tile(by_score.sum(axis=0), 2),
        goals=np.concatenate(
            [np.bincount(pairing, weight * scored), np.bincount(pairing, weight * conceded)]
        ),
        nil_nil=by_score[0].astype(np.float64),
        lost_by_one=by_score[1:3].ravel().astype(np.float64),
        one_all=float(by_score[3].sum()),
    )
    log_attack, log_defence, level, advantage, rho = _maximise(sums, size, settings.shrinkage)
    attack, defence = np.exp(log_attack), np.exp(log_defence)
    mean_attack, mean_defence = float(attack.mean()), float(defence.mean())
    columns = attack / mean_attack, defence / mean_defence, np.bincount(sums.attacker, sums.matches, size)
    teams = dict(zip(names, map(TeamRating, *(column.tolist() for column in columns)), strict=True))
    return Ratings(teams, math.exp(level) * mean_attack * mean_defence, math.exp(advantage), rho)


class _Sums(NamedTuple):
    """Weighted sums with a row for each pairing's home attack, then one for each away attack."""

    attacker: np.ndarray
    defender: np.ndarray
    ground: Floats  # +1/2 at home, -1/2 away, 0 on neutral ground
    matches: Floats
    goals: Floats
    nil_nil: Floats  # by pairing
    lost_by_one: Floats  # matches that this row's attack lost 0-1
    one_all: float


def _maximise(sums: _Sums, size: int, shrinkage: float) -> tuple[Floats, Floats, float, float, float]:
    """Fisher scoring: the exact Dixon-Coles gradient with the curvature of its Poisson part."""
    attacker, defender, ground, matches, goals, nil_nil, lost_by_one, one_all = sums
    cell, pairings = attacker * size + defender, len(nil_nil)
    floor = 1e-6  # fixes the scale that attack and defence share, and holds a side that never scored
    # The league-wide terms have priors too, so that a handful of results cannot send them astray.
    precision = np.full(size + 2, shrinkage + floor)
    precision[size:] = floor + shrinkage * np.array([1.0, 8.0])
    rho_precision = floor + 30 * shrinkage
    prior = np.zeros(size + 2)
    prior[size:] = math.log(1.35), math.log(1.25)
    attack, rest, rho = np.zeros(size), prior.copy(), DEFAULT_RHO  # rest: defences, level, advantage
    cross, block = np.empty((size, size + 2)), np.zeros((size + 2, size + 2))
    for _ in range(100):
        rate = np.exp(attack[attacker] + rest[defender] + rest[size] + rest[-1] * ground)
        product = rate[:pairings] * rate[pairings:]
        nil_slope = -product / np.maximum(1 - product * rho, 0.1)  # of log tau in rho
        one_slope = rate / np.maximum(1 + rate * rho, 0.1)
        nil_pull, one_pull = nil_nil * nil_slope, lost_by_one * one_slope
        expected = matches * rate
        surplus = goals - expected + rho * (np.concatenate([nil_pull, nil_pull]) + one_pull)
        rho_gradient = nil_pull.sum() + one_pull.sum() - one_all / (1 - rho)
        rho_curvature = nil_pull.dot(nil_slope) + one_pull.dot(one_slope) + one_all / (1 - rho) ** 2
        rho_step = (rho_gradient - rho_precision * (rho - DEFAULT_RHO)) / (rho_curvature + rho_precision)

        at_home = expected * ground
        cross[:, :size] = np.bincount(cell, expected, size * size).reshape(size, size)
        cross[:, size] = np.bincount(attacker, expected, size)
        cross[:, -1] = np.bincount(attacker, at_home, size)
        block[size] = block[:, size] = cross.sum(axis=0)
        block[-1, :size] = block[:size, -1] = np.bincount(defender, at_home, size)
        np.fill_diagonal(block, np.append(block[size, :-1], at_home.dot(ground)) + precision)
        attack_gradient = np.bincount(attacker, surplus, size) - precision[0] * attack
        rest_gradient = np.append(np.bincount(defender, surplus, size), (surplus.sum(), surplus.dot(ground)))
        rest_gradient -= precision * (rest - prior)

        # The attacks' own block is diagonal, so they are eliminated first.
        attack_curvature = cross[:, size] + precision[0]
        scaled = cross.T / attack_curvature
        rest_step = np.linalg.solve(block - scaled.dot(cross), rest_gradient - scaled.dot(attack_gradient))
        attack_step = (attack_gradient - cross.dot(rest_step)) / attack_curvature
        scale = 1 / max(1.0, np.abs(attack_step).max(), np.abs(rest_step).max())
        attack += scale * attack_step
        rest += scale * rest_step
        rho_step = min(max(rho + rho_step, -_MAX_RHO), _MAX_RHO) - rho
        rho += float(rho_step)
        gain = attack_step.dot(attack_gradient) + rest_step.dot(rest_gradient) + rho_step**2 * rho_curvature
        if gain < 1e-6:
            break
    return attack, rest[:size], float(rest[size]), float(rest[-1]), rho
