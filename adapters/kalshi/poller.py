"""Following Kalshi: its lists for what is on offer, and its order books for the prices."""

from dataclasses import dataclass, field
from time import monotonic

import msgspec
from msgspec import Raw, Struct

from adapters.contracts import Game, Top
from adapters.feed import Emit, FeedContext, FeedError, FeedState
from adapters.http import Http, Query
from adapters.kalshi.parse import KINDS, KalshiMarket, Listed, TickerBook, decode_markets, read_markets
from adapters.kalshi.settings import KalshiSettings
from adapters.pace import HORIZON, LONGEST_MATCH
from adapters.parsing import decode, noting, withdrawn
from adapters.polling import Poller
from quarterball.events import Quote

_FEE_RATE = 0.07
_MAX_PAGES = 20
_BOOKS_PER_REQUEST = 100


class _Page(Struct):
    markets: list[Raw]
    cursor: str | None = None


class _Books(Struct):
    orderbooks: list[Raw]


class _Series(Struct):
    fee_type: str
    fee_multiplier: float


class _SeriesAnswer(Struct):
    series: _Series


_PAGE, _BOOKS = msgspec.json.Decoder(_Page), msgspec.json.Decoder(_Books)
_BOOK = msgspec.json.Decoder(TickerBook, strict=False)
_SERIES = msgspec.json.Decoder(_SeriesAnswer)


@dataclass
class _League:
    listed: Listed | None = None
    listed_at: float = 0.0
    has_books: bool = True
    tops: dict[str, Top] = field(default_factory=dict)
    moved_at: float = 0.0
    quotes: list[Quote] = field(default_factory=list)


class KalshiFeed:
    def __init__(self, settings: KalshiSettings, context: FeedContext) -> None:
        self._settings, self._context = settings, context
        self._stems = context.keys("kalshi")
        self._leagues = {competition: _League() for competition in self._stems}
        self._fees: dict[str, float | None] = {}  # by series
        self._health = context.health("kalshi")

    async def __call__(self, emit: Emit) -> None:
        settings, context = self._settings, self._context
        self._emit, self._http = emit, Http("kalshi", settings)
        async with self._http.session:
            await Poller[str](settings, self._health).run(
                self._stems.keys,
                lambda slug, since_s: since_s >= settings.interval_s(context.matches(slug), context.clock()),
                self._read,
                settings.in_play_poll_s,
            )

    async def _read(self, competition: str) -> int:
        league = self._leagues[competition]
        if not league.listed or monotonic() - league.listed_at > self._settings.discover_s:
            league.listed, league.listed_at = await self._list(self._stems[competition]), monotonic()
            league.has_books = True
        tops = await self._books(self._tickers(league.listed)) if league.has_books else None
        if tops is None:
            # The lists are served from a cache, so their prices are only a fallback.
            league.listed, league.has_books = await self._list(self._stems[competition]), False
            tops = {ticker: league.listed.tops[ticker] for ticker in self._tickers(league.listed)}
            self._health.note(["its order books need a key; using the prices in its lists, which may lag"])
        games = self._games(league.listed)
        # Its answers carry no time, so only a change shows that they are live.
        if tops != league.tops or not self._context.any_running(game.listing for game in games):
            league.tops, league.moved_at = tops, monotonic()
        is_frozen = monotonic() - league.moved_at > self._settings.silence_s
        now = self._context.clock()
        quotes = [] if is_frozen else [quote for game in games for quote in game.quotes(tops, now)]
        before, league.quotes = league.quotes, quotes
        await self._emit([*withdrawn(before, quotes, now), *quotes])
        if is_frozen:
            raise FeedError(FeedState.FROZEN, f"no price or size in {competition} has changed while in play")
        return len(games)

    def _games(self, listed: Listed) -> list[Game]:
        now = self._context.clock()
        return [game for game in listed.games if -LONGEST_MATCH < game.listing.kickoff - now < HORIZON]

    def _tickers(self, listed: Listed) -> list[str]:
        return [
            ticker for game in self._games(listed) for ticker in game.contracts if ticker in listed.trading
        ]

    async def _books(self, tickers: list[str]) -> dict[str, Top] | None:
        """None where they are not open to us."""
        tops: dict[str, Top] = {}
        for start in range(0, len(tickers), _BOOKS_PER_REQUEST):
            query = {"tickers": tickers[start : start + _BOOKS_PER_REQUEST]}
            try:
                books = await self._http.get(
                    self._settings.url,
                    "markets/orderbooks",
                    query,
                    lambda data: decode(data, _BOOKS, "order books"),
                )
            except FeedError as error:
                if error.status in (401, 404):
                    return None
                raise
            for raw in books.orderbooks:
                with noting(lambda problem: self._health.note([problem]), "an order book"):
                    book = _BOOK.decode(raw)
                    tops[book.ticker] = book.orderbook_fp.top
        return tops

    async def _list(self, stem: str) -> Listed:
        problems: list[str] = []
        markets: list[KalshiMarket] = []
        for series in (stem + kind for kind in KINDS):
            found = decode_markets(await self._pages(series), problems.append)
            if found and await self._fee(series) is None:
                problems.append(f"{series}: its kind of fee is unknown, so it is left out")
            else:
                markets += found
        listed = read_markets(markets, self._context.registry, problems.append)
        for game in listed.games:
            for ticker, contract in game.contracts.items():
                game.contracts[ticker] = contract._replace(fee=self._fees.get(ticker.partition("-")[0]))
        self._health.note(problems)
        return listed

    async def _pages(self, series: str) -> list[Raw]:
        markets, query = [], {"series_ticker": series, "status": "open", "limit": "1000"}
        for _ in range(_MAX_PAGES):
            page = await self._page(query)
            markets += page.markets
            if not page.cursor:
                return markets
            query["cursor"] = page.cursor
        raise FeedError(FeedState.MALFORMED, f"{series} runs past the limit of {_MAX_PAGES} pages")

    async def _page(self, query: Query) -> _Page:
        return await self._http.get(
            self._settings.url, "markets", query, lambda data: decode(data, _PAGE, "a list of markets")
        )

    async def _fee(self, series: str) -> float | None:
        if series not in self._fees:
            answer = await self._http.get(
                self._settings.url, f"series/{series}", {}, lambda data: decode(data, _SERIES, "a series")
            )
            rate = round(_FEE_RATE * answer.series.fee_multiplier, 6)
            is_known = answer.series.fee_type.startswith("quadratic") and 0 <= rate <= 0.5
            self._fees[series] = rate if is_known else None
        return self._fees[series]
