"""Following Polymarket: what is listed, its order books, and its scores as a second witness."""

import asyncio
from time import monotonic

from adapters.contracts import Game
from adapters.feed import Emit, FeedContext, FeedError, FeedState
from adapters.http import Http
from adapters.parsing import noting
from adapters.polymarket.book_stream import BookStream
from adapters.polymarket.discovery import Discovery
from adapters.polymarket.scores import read_score
from adapters.polymarket.settings import PolymarketSettings
from adapters.polymarket.sockets import Socket, frames, opened, wait_for_games
from adapters.streaming import Connection, first_to_end


class PolymarketFeed:
    def __init__(self, settings: PolymarketSettings, context: FeedContext) -> None:
        self._settings, self._context = settings, context

    async def __call__(self, emit: Emit) -> None:
        http = Http("polymarket", self._settings)
        async with http.session:
            discovery = Discovery(self._settings, self._context, http)
            parts = self._settings, self._context, http, discovery
            await first_to_end(discovery.run(), BookStream(*parts).run(emit), _ScoreStream(*parts).run(emit))


class _ScoreStream:
    def __init__(
        self, settings: PolymarketSettings, context: FeedContext, http: Http, discovery: Discovery
    ) -> None:
        self._settings, self._context, self._http, self._discovery = settings, context, http, discovery
        self._connection = Connection(settings, context.health("polymarket scores"))
        self._games: dict[str, Game] = {}
        self._frozen = False

    async def run(self, emit: Emit) -> None:
        self._emit = emit
        await self._connection.keep(self._session)

    async def _session(self) -> None:
        await wait_for_games(self._discovery, self._connection, self._settings.gather_s)
        self._heard_at = monotonic()
        async with opened(self._http, self._settings.scores_url) as socket:
            await first_to_end(self._tend(), self._read(socket))

    async def _read(self, socket: Socket) -> None:
        async for data in frames(socket):
            if data == b"ping":
                await socket.send_str("pong")
                continue
            with noting(lambda _: self._connection.health.note(["a frame is no score, and is skipped"]), ""):
                witness = read_score(data, self._games, self._context.clock())
                self._heard_at, self._frozen = monotonic(), False
                await self._emit([witness] if witness else [])

    async def _tend(self) -> None:
        while listed := self._discovery.games:
            self._games = {str(key): x.game for x in listed for key in (x.event.game_id, x.event.slug) if key}
            if not self._context.any_running(x.game.listing for x in listed):
                self._heard_at, self._frozen = monotonic(), False
            elif monotonic() - self._heard_at > self._settings.silence_s:
                self._frozen = True
                raise FeedError(
                    FeedState.FROZEN, "no score of any sport while a match is in play; reconnecting"
                )
            if not self._frozen:
                self._connection.is_well("connected")
            await asyncio.sleep(self._settings.gather_s)
