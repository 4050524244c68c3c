import math
from datetime import date, timedelta

import msgspec
import numpy as np
import pytest

from adapters.history import read_results
from bot.research.fit_inplay import TRAINING_SEASONS, fit_profile, read_timelines
from quarterball.errors import InputError
from quarterball.grid import dixon_coles
from quarterball.inplay import PROFILE
from quarterball.ratings import FitSettings, Played, fit_ratings

PLAIN = FitSettings(decay_per_day=0, shrinkage=0)
DAY = date(2026, 1, 1)


def log_likelihood(ratings, results):
    return sum(math.log(dixon_coles(*ratings.rates(m.home, m.away)).correct_score(*m[3:5])) for m in results)


def test_the_plain_fit_reproduces_a_published_table(shared):
    """Torvaney's 2017/18 Premier League."""
    ratings = fit_ratings(read_results(shared / "data/football-data/1718/E0.csv").results, PLAIN)
    assert ratings.home_advantage == pytest.approx(1.34, abs=0.01)
    assert ratings.teams["Man City"].attack == pytest.approx(2.05, abs=0.01)
    assert ratings.teams["Crystal Palace"].attack == pytest.approx(0.887, abs=0.01)


def test_no_nudge_improves_the_plain_fit(shared):
    results = read_results(shared / "data/football-data/2425/E0.csv").results
    best = fit_ratings(results, PLAIN)
    for step in (0.995, 1.005):
        arsenal = best.teams["Arsenal"]
        for nudged in (
            best._replace(rho=best.rho + step - 1),
            best._replace(home_advantage=best.home_advantage * step),
            best._replace(teams=best.teams | {"Arsenal": arsenal._replace(defence=arsenal.defence * step)}),
        ):
            assert log_likelihood(nudged, results) < log_likelihood(best, results)


def test_neutral_matches_give_and_teach_no_home_advantage():
    chance = np.random.default_rng(1)
    results = [
        Played(DAY, home, away, *chance.poisson((1.2, 1.2) if neutral else (1.5, 1.0)).tolist(), neutral)
        for home, away in ("AB", "BA")
        for neutral in (True, False)
        for _ in range(1500)
    ]
    ratings = fit_ratings(results, PLAIN)
    assert ratings.home_advantage == pytest.approx(1.5, rel=0.06)
    assert ratings.rates("A", "B", neutral=True)[:2] == pytest.approx(ratings.rates("B", "A", True)[1::-1])


@pytest.mark.parametrize("settings", [FitSettings(), PLAIN])
def test_a_side_that_never_concedes_still_gives_a_valid_grid(settings):
    results = [Played(DAY, "A", "B", 7, 0), Played(DAY, "C", "A", 0, 1), Played(DAY, "B", "C", 0, 0)]
    grid = dixon_coles(*fit_ratings(results, settings).rates("A", "B"))
    assert grid.cells.min() >= 0
    assert grid.cells.sum() == pytest.approx(1)


def test_one_rout_is_shrunk_and_an_unseen_side_is_weak():
    ratings = fit_ratings([Played(DAY, "A", "B", 7, 0)])
    assert 1.1 < ratings.teams["A"].attack < 1.6
    assert ratings.teams["A"].defence > 0.5
    assert ratings.rates("new", "A", True).home < ratings.average_goals * ratings.teams["A"].defence


def test_recent_matches_count_for_more_and_later_ones_for_nothing():
    old = [Played(DAY - timedelta(900 + n), "A", "B", 3, 0, True) for n in range(20)]
    new = [Played(DAY - timedelta(1 + n), "A", "B", 0, 3, True) for n in range(20)]
    ratings = fit_ratings(old + new, as_of=DAY)
    assert ratings.teams["B"].attack > 1.5 * ratings.teams["A"].attack
    assert fit_ratings([*old, *new, Played(DAY, "A", "B", 9, 0)], as_of=DAY) == ratings
    with pytest.raises(InputError, match="no finished match"):
        fit_ratings(new, as_of=date(2000, 1, 1))


def test_the_shipped_goal_profile_is_what_its_command_fits(shared):
    refitted = fit_profile(read_timelines(shared / "data/timelines", TRAINING_SEASONS))
    assert msgspec.to_builtins(refitted) == msgspec.to_builtins(PROFILE)
