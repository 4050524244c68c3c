"""Repricing in play from the score, the clock and red cards, starting from the rates at kick-off."""

import math
from functools import lru_cache
from importlib.resources import files
from typing import NamedTuple

import msgspec

from quarterball.grid import Rates, ScoreGrid, conditional_grid
from quarterball.markets import Score

HALF_S = 2700
BUCKET_S = 300
_MIN_STOPPAGE_LEFT_S = 45.0  # until the whistle there is always time for a goal


class Half(msgspec.Struct, frozen=True):
    shares: list[float]  # of a match's goals, in each five minutes of normal time
    stoppage_share_per_s: float
    stoppage_mean_s: float
    stoppage_sd_s: float

    def share_left(self, elapsed_s: float) -> float:
        """The share of a match's goals still to come in this half, given that it is not over."""
        bucket, into = divmod(min(elapsed_s, HALF_S) / BUCKET_S, 1)
        ahead = self.shares[int(bucket) :]
        normal_time = sum(ahead) - into * ahead[0] if ahead else 0.0
        # The mean residual life of a normally distributed stoppage.
        z = min((max(elapsed_s - HALF_S, 0) - self.stoppage_mean_s) / self.stoppage_sd_s, 8.0)
        hazard = math.sqrt(2 / math.pi) * math.exp(-z * z / 2) / math.erfc(z / math.sqrt(2))
        stoppage_s = max(self.stoppage_sd_s * (hazard - z), _MIN_STOPPAGE_LEFT_S)
        return normal_time + stoppage_s * self.stoppage_share_per_s


class GoalProfile(msgspec.Struct, frozen=True):
    """When goals arrive. Refit with `python -m bot.research.fit_inplay`."""

    source: str
    first_half: Half
    second_half: Half
    man_down: float  # multiplies a side's rate for each player it is short
    man_up: float


PROFILE = msgspec.json.decode(files("quarterball").joinpath("inplay.json").read_bytes(), type=GoalProfile)
_SECOND_HALF = PROFILE.second_half.share_left(0)
_WHOLE_MATCH = PROFILE.first_half.share_left(0) + _SECOND_HALF


class Situation(NamedTuple):
    """All that the model knows of a match in play. Half time is the start of the second half."""

    score: Score = (0, 0)
    reds: Score = (0, 0)
    half: int = 1
    clock_s: float = 0.0  # runs on through stoppage, and starts the second half at 2700


KICKOFF = Situation()


def rate_shares(situation: Situation) -> tuple[float, float]:
    """For each side, the goals still to come as a share of its rate at kick-off."""
    if situation.half == 1:
        left = PROFILE.first_half.share_left(situation.clock_s) + _SECOND_HALF
    else:
        left = PROFILE.second_half.share_left(max(situation.clock_s - HALF_S, 0))
    left /= _WHOLE_MATCH
    home_short = situation.reds[0] - situation.reds[1]
    short = min(abs(home_short), 3)
    down, up = left * PROFILE.man_down**short, left * PROFILE.man_up**short
    return (down, up) if home_short > 0 else (up, down)


@lru_cache(maxsize=2048)
def in_play_grid(rates: Rates, situation: Situation) -> ScoreGrid:
    home_share, away_share = rate_shares(situation)
    grid = conditional_grid(rates, rates.home * home_share, rates.away * away_share, situation.score)
    grid.cells.flags.writeable = grid.flat.flags.writeable = False  # callers share the cached grid
    return grid
