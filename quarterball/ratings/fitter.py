"""Ratings as of any day, from the matches before it."""

from collections import defaultdict
from collections.abc import Iterable, Sequence
from datetime import date
from itertools import chain
from operator import attrgetter, itemgetter

import numpy as np

from quarterball.errors import InputError
from quarterball.ratings.evidence import BLEND, Blend, Evidence, FitSettings
from quarterball.ratings.likelihood import Ints, Pairings, maximise
from quarterball.ratings.table import League, Ratings, TeamRating
from quarterball.results import Played, country, tier

MAX_TEAMS = 2000  # linked in one fit, which holds a matrix of teams by teams
_DIVISION_GAP = 0.25  # a loose prior, in log attack and defence; promoted and relegated sides correct it
_COMPETITION = attrgetter("competition")
_MEMORY = 7.0  # a match is left out once its weight has fallen by e to this power


def _numbered(values: Sequence[str]) -> tuple[list[str], Ints]:
    """In order of first appearance, so that a later match changes no earlier number."""
    numbers = {value: number for number, value in enumerate(dict.fromkeys(values))}
    return list(numbers), np.fromiter(map(numbers.__getitem__, values), np.intp, len(values))


class _Pool:
    """Competitions that share teams or a country, and so are fitted together."""

    def __init__(self, matches: Sequence[Played], settings: FitSettings, blend: Blend) -> None:
        self._settings = settings
        self.days = np.fromiter(map(date.toordinal, map(itemgetter(0), matches)), int, len(matches))
        self._teams, sides = _numbered(list(chain.from_iterable(map(itemgetter(1, 2), matches))))
        self._sides = sides.reshape(-1, 2)
        self.competitions, self._competition = _numbered(list(map(_COMPETITION, matches)))
        self._tiers = np.array([tier(name) or 0 for name in self.competitions])
        self._neutral = np.fromiter(map(attrgetter("neutral"), matches), bool, len(matches))
        self._evidence = Evidence(matches, settings.model)
        self.weigh(blend)

    def weigh(self, blend: Blend) -> None:
        self._blend = blend
        sources = self._evidence.sources(self._settings.decay_per_day, blend)
        self._sources = [(np.ascontiguousarray(sums.T), decay) for sums, decay in sources if sums.any()]

    def fit(self, as_of: date) -> Ratings | None:
        end = int(np.searchsorted(self.days, as_of.toordinal()))
        if not end:
            return None
        age, memory_age = as_of.toordinal() - self.days[:end], self.days[end - 1] - self.days[:end]
        sums = np.zeros((7, end))
        for source, decay in self._sources:
            start = int(np.searchsorted(-decay * memory_age, -_MEMORY))
            sums[:, start:] += source[:, start:end] * np.exp(-decay * age[start:])
        (rows,) = np.nonzero(sums[0])
        if not len(rows):
            return None
        teams, sides = _compact(self._sides[rows])
        if len(teams) > MAX_TEAMS:
            raise InputError(f"the results link {len(teams)} teams; one fit takes at most {MAX_TEAMS}")
        competitions, competition = _compact(self._competition[rows])
        size, tiers = len(teams), self._tiers[competitions]
        keys, pairing = np.unique(
            ((competition * size + sides[:, 0]) * size + sides[:, 1]) * 2 + self._neutral[rows],
            return_inverse=True,
        )
        pairings = Pairings(
            keys // 2 // size % size,
            keys // 2 % size,
            keys // 2 // size**2,
            (1 - keys % 2) / 2,
            np.array([np.bincount(pairing, row) for row in sums[:, rows]]),
        )
        # A team belongs to its latest league, or failing one its latest cup.
        latest, rank = np.zeros(size, int), np.arange(len(rows)) + len(rows) * (tiers[competition] > 0)
        np.maximum.at(latest, sides.ravel(), rank.repeat(2))
        home_league = competition[latest % len(rows)]
        strength = -_DIVISION_GAP * np.maximum(tiers - 1, 0)
        found = maximise(pairings, home_league, strength, self._settings.shrinkage)

        attack, defence = np.exp(found.attack), np.exp(found.defence)
        scale = float(attack.mean()), float(defence.mean())
        attack, defence = attack / scale[0], defence / scale[1]
        weights = sums[0, rows].repeat(2)
        mean_age = np.bincount(sides.ravel(), weights * age[rows].repeat(2)) / np.bincount(
            sides.ravel(), weights
        )
        # Under exponential weights, the variance from chance is half of what the curvature says.
        variance = found.variance / 2 + self._blend.variance_per_day * mean_age
        error = np.sqrt(np.minimum(variance, 1))
        matches = np.bincount(sides.ravel(), np.exp(-self._settings.decay_per_day * age[rows]).repeat(2))
        team_days, league_days = np.zeros(size, int), np.zeros(len(competitions), int)
        np.maximum.at(team_days, sides.ravel(), self.days[rows].repeat(2))
        np.maximum.at(league_days, competition, self.days[rows])
        names = [self.competitions[number] for number in competitions]
        leagues = {}
        for number, name in enumerate(names):
            recent = sides[(competition == number) & (self.days[rows] > league_days[number] - 365)]
            leagues[name] = League(
                float(np.exp(found.level[number])) * scale[0] * scale[1],
                float(np.exp(found.advantage[number])),
                float(found.rho[number]),
                float(attack[recent].mean()),
                float(defence[recent].mean()),
                date.fromordinal(league_days[number]),
            )
        ratings = map(
            TeamRating,
            *(column.tolist() for column in (attack, defence, error, matches)),
            [names[number] for number in home_league.tolist()],
            map(date.fromordinal, team_days.tolist()),
        )
        return Ratings(dict(zip([self._teams[n] for n in teams.tolist()], ratings, strict=True)), leagues)


def _compact(numbers: Ints) -> tuple[Ints, Ints]:
    """The numbers in use, and each one's place among them."""
    used = np.bincount(numbers.ravel()) > 0
    return np.flatnonzero(used), (np.cumsum(used) - 1)[numbers]


def _linked(matches: list[Played]) -> list[list[Played]]:
    nations = {competition: country(competition) for competition in set(map(_COMPETITION, matches))}
    roots = {nation: nation for nation in nations.values()}
    if len(roots) == 1:
        return [matches]

    def root(nation: str) -> str:
        while roots[nation] != nation:
            nation = roots[nation]
        return nation

    nation_of: dict[str, str] = {}
    for team, competition in {(team, match.competition) for match in matches for team in match[1:3]}:
        roots[root(nations[competition])] = root(nation_of.setdefault(team, nations[competition]))
    pool_of, grouped = (
        {competition: root(nation) for competition, nation in nations.items()},
        defaultdict(list),
    )
    for match in matches:
        grouped[pool_of[match.competition]].append(match)
    return list(grouped.values())


class Fitter:
    def __init__(
        self, results: Iterable[Played], settings: FitSettings | None = None, blend: Blend = BLEND
    ) -> None:
        matches = sorted(results, key=itemgetter(0))
        self._pools = [_Pool(own, settings or FitSettings(), blend) for own in _linked(matches)]
        self.last_day = matches[-1].day if matches else None

    def weigh(self, blend: Blend) -> None:
        for pool in self._pools:
            pool.weigh(blend)

    def fit(self, as_of: date | None = None) -> list[Ratings]:
        """One table for each set of linked competitions, from the matches before `as_of`, or from all."""
        fits = (pool.fit(as_of or date.fromordinal(pool.days[-1] + 1)) for pool in self._pools)
        return [fit for fit in fits if fit]


def fit_ratings(
    results: Iterable[Played], settings: FitSettings | None = None, as_of: date | None = None
) -> Ratings:
    fits = Fitter(results, settings).fit(as_of)
    if not fits:
        raise InputError(
            "there is no finished match to fit ratings on" + (f" before {as_of}" if as_of else "")
        )
    return Ratings(
        {name: team for fit in fits for name, team in fit.teams.items()},
        {name: league for fit in fits for name, league in fit.leagues.items()},
    )
