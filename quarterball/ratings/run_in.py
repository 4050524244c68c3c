"""What each side still has to play for, late in a season. The market prices it, and past results cannot."""

import math
from collections import Counter
from collections.abc import Sequence
from datetime import timedelta
from itertools import pairwise

from quarterball.results import Played

SUMMER_BREAK, _OPENING_MONTHS = timedelta(days=30), (7, 8, 9)
_LAST_ROUNDS = 12
_AVERAGE_POINTS = 1.37
_VARIANCE_PER_ROUND = 4.0  # of the points between two sides

Stakes = tuple[float, float, float, float]  # in the title, the top four, the rest of Europe, and relegation


def run_in(matches: Sequence[Played]) -> dict[str, Stakes]:
    """From one top division's matches so far, by day. Empty unless it plays home and away from summer."""
    breaks = (
        place
        for place, (last, following) in enumerate(pairwise(matches), 1)
        if following.day - last.day > SUMMER_BREAK and following.day.month in _OPENING_MONTHS
    )
    season = matches[max(breaks, default=0) :]
    played, points = Counter(team for match in season for team in match[1:3]), Counter[str]()
    if len(played) < 12 or len({match[1:3] for match in season}) < len(season):
        return {}
    for match in season:
        lead = match.home_goals - match.away_goals
        points[match.home] += 3 * (lead > 0) + (lead == 0)
        points[match.away] += 3 * (lead < 0) + (lead == 0)
    left = {team: 2 * (len(played) - 1) - count for team, count in played.items()}
    final = {
        t: points[t] + left[t] * (points[t] / count + _AVERAGE_POINTS) / 2 for t, count in played.items()
    }
    stakes = {}
    for team in (team for team in played if 0 < left[team] <= _LAST_ROUNDS):
        rivals = sorted((total for other, total in final.items() if other != team), reverse=True)
        # How near it should finish to the rival for each place. One match counts for more as fewer remain.
        title, fourth, sixth, seventh, safety = (
            math.exp(-((final[team] - rivals[place - 1]) ** 2) / (2 * _VARIANCE_PER_ROUND * left[team]))
            / left[team] ** 0.75
            for place in (1, 4, 6, 7, len(played) - 3)
        )
        stakes[team] = title, fourth, max(sixth, seventh), safety
    return stakes
