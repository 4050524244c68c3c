"""The settings that feeds share, and the waits that follow from them. Every command loads this."""

import random
from collections.abc import Iterable
from datetime import datetime, timedelta
from typing import Annotated

from msgspec import Meta, Struct

from quarterball.events import PLAYING, Phase, Snapshot

Seconds = Annotated[float, Meta(ge=0.01, le=86_400)]
WebAddress = Annotated[str, Meta(pattern=r"^https?://[^\s/]")]

# ESPN refuses browser strings and bare names, and accepts a name with a link.
USER_AGENT = "Quarterball/0.1 (+https://github.com/search?q=quarterball)"
HORIZON = timedelta(hours=24)  # the score feed lists nothing much later
LONGEST_MATCH = timedelta(hours=4)  # from the scheduled kick-off, with a late start
_WARM_UP_S = 300  # quick polls start early enough to catch the closing price


class SourceSettings(Struct, frozen=True, forbid_unknown_fields=True, kw_only=True):
    enabled: bool = True
    timeout_s: Seconds = 10


class FeedSettings(SourceSettings, frozen=True, forbid_unknown_fields=True, kw_only=True):
    retry_s: Seconds = 10
    max_backoff_s: Seconds = 300

    def backoff_s(self, failures: int) -> float:
        doubled_s: float = self.retry_s * 2 ** min(failures - 1, 20)
        return min(doubled_s, self.max_backoff_s) * random.uniform(0.8, 1)


class PollSettings(FeedSettings, frozen=True, forbid_unknown_fields=True, kw_only=True):
    in_play_poll_s: Seconds = 10
    pre_match_poll_s: Seconds = 300
    idle_poll_s: Seconds = 1800

    def interval_s(self, matches: Iterable[Snapshot], now: datetime) -> float:
        interval_s = self.idle_poll_s
        for match in matches:
            to_kickoff_s = (match.kickoff - now).total_seconds()
            recent = now - match.kickoff < LONGEST_MATCH  # a late start or a corrected result is likely
            due = match.phase == Phase.SCHEDULED and recent and to_kickoff_s <= _WARM_UP_S
            if due or match.phase in PLAYING:
                interval_s = min(interval_s, self.in_play_poll_s)
            elif recent:
                interval_s = min(interval_s, self.pre_match_poll_s)
        return interval_s
