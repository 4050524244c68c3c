"""Spending a month's credits: closing prices first, then the hours before kick-off, and play last."""

import calendar
import math
from collections.abc import Iterable, Mapping, Sequence
from datetime import UTC, date, datetime
from typing import NamedTuple

from adapters.the_odds_api.settings import OddsApiSettings

MATCH_S = 115 * 60
_DAYS_AT_ONCE = 2  # matches bunch at weekends, so a day may take this many days' share
_WINDOW_SHARES = (1, 1 / 2, 1 / 3, 1 / 6, 1 / 12)


class Plan(NamedTuple):
    pre_match_s: float  # how long before each kick-off to poll
    in_play: bool
    credits: int  # that it will take
    wanted: int  # that polling in full would take


class Budget:
    def __init__(self, settings: OddsApiSettings) -> None:
        self.remaining: int | None = None
        self._settings, self._stated, self._in_play = settings, 0, False
        self._day, self._kept = date.min, 0.0  # what is to be left when the day ends

    def note(self, remaining: int, now: datetime) -> None:
        today = now.astimezone(UTC).date()
        if today != self._day or remaining > self._stated:  # a new day, month or plan
            days_left = calendar.monthrange(today.year, today.month)[1] - today.day + 1
            spare = max(remaining - self._settings.reserve_credits, 0)
            self._day, self._kept = today, remaining - spare * min(_DAYS_AT_ONCE / days_left, 1)
        self.remaining = self._stated = remaining

    def can_close(self, has_open_bet: bool) -> bool:
        """The reserve is for the closing prices that score bets already made."""
        floor = 0 if has_open_bet else self._settings.reserve_credits
        return (self.remaining or 0) - self._settings.credits_per_call >= floor

    def plan(self, kickoffs: Mapping[str, Sequence[float]], now: float) -> Plan:
        """For the rest of the day, given each competition's kick-offs. One call covers a competition."""
        settings = self._settings

        def cost(start_s: float, end_s: float, every_s: float) -> int:
            spans = [[(max(k + start_s, now), k + end_s) for k in times] for times in kickoffs.values()]
            return settings.credits_per_call * sum(math.ceil(_covered_s(own) / every_s) for own in spans)

        closing = settings.credits_per_call * sum(
            len({k for k in own if k > now}) for own in kickoffs.values()
        )
        playing = cost(0, MATCH_S, settings.in_play_poll_s)
        windows = [settings.pre_match_s * share for share in _WINDOW_SHARES]
        before = {window_s: cost(-window_s, 0, settings.pre_match_poll_s) for window_s in windows}
        wanted, spendable = closing + before[windows[0]] + playing, (self.remaining or 0) - self._kept
        # Once begun it gets some leeway, or each call's rounding would turn it off and on.
        leeway = (0.1 * wanted + 10 * settings.credits_per_call) * (self._in_play and playing > 0)
        self._in_play = wanted <= spendable + leeway and (spendable > closing or not wanted)
        if self._in_play:
            return Plan(windows[0], True, wanted, wanted)
        window_s = next((window_s for window_s in windows if closing + before[window_s] <= spendable), 0)
        return Plan(window_s, False, min(closing + before.get(window_s, 0), self.remaining or 0), wanted)


def _covered_s(spans: Iterable[tuple[float, float]]) -> float:
    total, reached = 0.0, -math.inf
    for start, end in sorted(spans):
        total += max(end - max(start, reached), 0)
        reached = max(reached, end)
    return total
