"""Finding the coming matches of the followed competitions."""

import msgspec
from msgspec import Raw, Struct

from adapters.feed import FeedContext, FeedError, FeedState
from adapters.http import Http, Query
from adapters.pace import HORIZON, LONGEST_MATCH
from adapters.parsing import decode
from adapters.polling import Poller
from adapters.polymarket.gamma import MORE_MARKETS, GammaEvent, Listed, decode_events, read_games
from adapters.polymarket.settings import PolymarketSettings

_MAX_PAGES = 40


class _Sport(Struct):
    sport: str = ""
    series: str | int | None = None


class _Page(Struct):
    events: list[Raw]
    next_cursor: str | None = None


_SPORTS, _PAGE = msgspec.json.Decoder(list[_Sport]), msgspec.json.Decoder(_Page)


class Discovery:
    def __init__(self, settings: PolymarketSettings, context: FeedContext, http: Http) -> None:
        self.games: list[Listed] = []  # by kick-off; a new list each time that it is read
        self._settings, self._context, self._http = settings, context, http
        self._health = context.health("polymarket")
        self.poller = Poller[None](settings, self._health)

    async def run(self) -> None:
        interval_s = self._settings.discover_s
        await self.poller.run(
            lambda: [None], lambda _, since_s: since_s >= interval_s, self._read, interval_s
        )

    async def _read(self, _: None) -> int:
        now, problems = self._context.clock(), list[str]()
        wanted = set(self._context.keys("polymarket").values())
        # Series change with the season, so they are looked up each time.
        sports = await self._http.get(
            self._settings.url, "sports", {}, lambda data: decode(data, _SPORTS, "a list of sports")
        )
        known = {row.sport: str(row.series) for row in sports if row.sport in wanted and row.series}
        problems += [f"it lists no competition called {sport}" for sport in sorted(wanted - known.keys())]
        window: Query = {
            "series_id": [series for ids in known.values() for series in ids.split(",")],
            "start_time_min": f"{now - LONGEST_MATCH:%Y-%m-%dT%H:%M:%SZ}",
            "start_time_max": f"{now + HORIZON:%Y-%m-%dT%H:%M:%SZ}",
            "include_children": "true",
        }
        events = await self._events(window, problems) if known else []
        slugs = {event.slug for event in events}
        # Whether a filter on time finds the children too is not documented.
        for event in [e for e in events if e.is_match and not e.ended and e.slug + MORE_MARKETS not in slugs]:
            events += await self._events({"parent_event_id": str(event.id)}, problems)
        games = [game for game in read_games(events, self._context.registry, problems.append) if game.tops]
        self.games = sorted(games, key=lambda listed: listed.game.listing.kickoff)
        self._health.note(problems)
        return len(games)

    async def _events(self, filters: Query, problems: list[str]) -> list[GammaEvent]:
        events, query = [], {**filters, "closed": "false", "limit": "50"}
        for _ in range(_MAX_PAGES):
            page = await self._http.get(
                self._settings.url,
                "events/keyset",
                query,
                lambda data: decode(data, _PAGE, "a page of events"),
            )
            events += decode_events(page.events, problems.append)
            if not page.next_cursor:
                return events
            query["after_cursor"] = page.next_cursor
        raise FeedError(FeedState.MALFORMED, f"its events run past the limit of {_MAX_PAGES} pages")
