"""Refit the in-play goal profile.

    python -m bot.research.fit_inplay TIMELINES > profile.json && mv profile.json quarterball/inplay.json

TIMELINES is a folder with `matches.csv.gz` and `events.csv.gz`, as docs/pricing.md describes.
"""

import csv
import gzip
import math
import sys
from collections import defaultdict
from datetime import date
from pathlib import Path
from typing import NamedTuple

import msgspec
import numpy as np

from quarterball.inplay import GoalProfile, Half
from quarterball.markets import Floats
from quarterball.ratings import FitSettings, Model, Played, fit_ratings

TRAINING_SEASONS = ("2021-2022", "2022-2023", "2023-2024")
_SLOTS = 65  # minutes in a half, stoppage included
_GOALS = ("goal", "penalty_goal", "own_goal")
_DISMISSALS = ("red_card", "second_yellow")


class Timelines(NamedTuple):
    rates: Floats  # by match and side, from ratings fitted on its league's season
    goals: Floats  # by match, side, half and minute
    reds: Floats  # likewise


def _rows(path: Path) -> list[dict[str, str]]:
    with gzip.open(path, "rt", encoding="utf-8") as file:
        return list(csv.DictReader(file))


def read_timelines(folder: Path, seasons: tuple[str, ...]) -> Timelines:
    leagues: dict[tuple[str, str], dict[str, Played]] = defaultdict(dict)
    for row in _rows(folder / "matches.csv.gz"):
        if row["season"] in seasons and row["goals_ok"] == "1" and row["extra_time"] == "0":
            leagues[row["competition"], row["season"]][row["match_id"]] = Played(
                date.fromisoformat(row["date"]),
                row["home"],
                row["away"],
                int(row["home_goals"]),
                int(row["away_goals"]),
            )
    rates: dict[str, tuple[float, float]] = {}
    for matches in leagues.values():
        ratings = fit_ratings(list(matches.values()), FitSettings(Model.GOALS, decay_per_day=0))
        rates |= {key: ratings.rates(match.home, match.away)[:2] for key, match in matches.items()}
    number = {key: index for index, key in enumerate(rates)}
    goals, reds = np.zeros((2, len(rates), 2, 2, _SLOTS))
    for row in _rows(folder / "events.csv.gz"):
        if row["match_id"] not in number:
            continue
        half = int(row["period"]) - 1
        minute = min(max(int(row["minute"]) + int(row["added"]) - 45 * half - 1, 0), _SLOTS - 1)
        place = number[row["match_id"]], int(row["side"] == "away"), half, minute
        goals[place] += row["kind"] in _GOALS
        # Cards shown to the bench leave eleven on the pitch.
        reds[place] += row["kind"] in _DISMISSALS and row["recipient"] == "player"
    return Timelines(np.array(list(rates.values())), goals, reds)


def _half(shares: Floats) -> Half:
    """Goals in each added minute, over the rate as normal time ends, trace how long stoppage lasts."""
    per_minute = float(shares[35:45].mean())
    survival = shares[45:] / per_minute
    mean = float(survival.sum())
    second_moment = float(survival.dot(2 * np.arange(len(survival)) + 1))
    return Half(
        shares=shares[:45].reshape(9, 5).sum(axis=1).round(5).tolist(),
        stoppage_share_per_s=round(per_minute / 60, 8),
        stoppage_mean_s=round(60 * mean),
        stoppage_sd_s=round(60 * math.sqrt(max(second_moment - mean**2, 1.0))),
    )


def fit_profile(timelines: Timelines) -> GoalProfile:
    count = len(timelines.rates)
    goals = timelines.goals.reshape(count, 2, -1)
    shown = timelines.reds.reshape(count, 2, -1)
    reds = shown.cumsum(axis=2) - shown
    short = reds - reds[:, ::-1]
    shares = goals.sum(axis=(0, 1)) / goals.sum()
    expected = timelines.rates[:, :, None] * shares
    level, down, up = (goals[short == men].sum() / expected[short == men].sum() for men in (0, 1, -1))
    return GoalProfile(
        source=f"{count} matches of 2021/22 to 2023/24. Contains information from "
        "schochastics/football-data, made available under the ODC Attribution License.",
        first_half=_half(shares[:_SLOTS]),
        second_half=_half(shares[_SLOTS:]),
        man_down=round(float(down / level), 3),
        man_up=round(float(up / level), 3),
    )


if __name__ == "__main__":
    if len(sys.argv) != 2:
        sys.exit(__doc__)
    profile = fit_profile(read_timelines(Path(sys.argv[1]), TRAINING_SEASONS))
    print(msgspec.json.format(msgspec.json.encode(profile)).decode())
