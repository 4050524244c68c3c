"""The live feeds that the settings turn on, and the joining of their events to fixtures."""

from datetime import datetime, timedelta
from typing import NamedTuple

import structlog

from adapters.espn.poller import EspnFeed
from adapters.feed import Feed, FeedContext
from adapters.kalshi.poller import KalshiFeed
from adapters.mqtt.client import MqttFeed
from adapters.polymarket.feed import PolymarketFeed
from adapters.the_odds_api.poller import OddsApiFeed
from bot.settings import Settings, odds_api_key
from quarterball.fixtures import Joiner

_LISTED_AT_ONCE = 50

log = structlog.get_logger()


class Feeds(NamedTuple):
    by_name: dict[str, Feed]
    odds_api: OddsApiFeed | None
    mqtt: MqttFeed | None


def open_feeds(settings: Settings, context: FeedContext) -> Feeds:
    feeds: dict[str, Feed] = {}
    if settings.espn.enabled:
        feeds["espn"] = EspnFeed(settings.espn, context)
    if settings.polymarket.enabled and context.keys("polymarket"):
        feeds["polymarket"] = PolymarketFeed(settings.polymarket, context)
    if settings.kalshi.enabled and context.keys("kalshi"):
        feeds["kalshi"] = KalshiFeed(settings.kalshi, context)
    odds_api = mqtt = None
    if settings.the_odds_api.enabled and (key := odds_api_key()):
        direct = {"draftkings" if name == "espn" else name for name in feeds}
        feeds["the-odds-api"] = odds_api = OddsApiFeed(settings.the_odds_api, context, key, direct)
    if settings.mqtt.enabled and settings.mqtt.url:
        feeds["mqtt"] = mqtt = MqttFeed(settings.mqtt, context)
    return Feeds(feeds, odds_api, mqtt)


class LoggedJoiner(Joiner):
    """Says once what it cannot join."""

    def __init__(self, settings: Settings) -> None:
        super().__init__(settings.known(), self._refused)
        self._grace = 6 * timedelta(seconds=settings.tick_s)  # the score feed may only be slower to start
        self._told: set[object] = set()
        self._refusals = 0

    def _refused(self, detail: str) -> None:
        self._refusals += 1
        if self._refusals.bit_count() == 1:
            log.warning("event_refused", detail=detail, count=self._refusals)

    def log_unmatched(self, now: datetime) -> None:
        self._told &= self.waiting.keys()
        fresh = [
            key
            for key, held in self.waiting.items()
            if key not in self._told and now - held.since > self._grace
        ]
        for found in self.unmatched(fresh[:_LISTED_AT_ONCE]):
            self._told.add((found.source, found.listing))
            log.warning("unmatched", feed=found.source, fixture=found.fixture, detail=found.advice)
