"""Following the order book socket."""

import asyncio
from dataclasses import dataclass, field
from datetime import datetime
from time import monotonic

from adapters.contracts import Game, Top
from adapters.feed import Emit, FeedContext, FeedError, FeedState
from adapters.http import Http
from adapters.parsing import Changes, withdrawn
from adapters.polymarket.books import Books, decode_frames
from adapters.polymarket.discovery import Discovery
from adapters.polymarket.settings import PolymarketSettings
from adapters.polymarket.sockets import Socket, frames, opened, wait_for_games
from adapters.streaming import Connection, first_to_end
from quarterball.errors import InputError
from quarterball.events import Quote

MAX_TOKENS = 500  # connections with more have been seen to go silent
_PRE_MATCH_REFRESH_S = 120
_QUIET_S = 600  # before kick-off a silent socket is opened again, to be sure of it


@dataclass
class _Followed:
    game: Game
    heard: datetime | None = None  # its latest data
    changed: bool = False
    changes: Changes = field(default_factory=Changes)


class BookStream:
    def __init__(
        self, settings: PolymarketSettings, context: FeedContext, http: Http, discovery: Discovery
    ) -> None:
        self._settings, self._context, self._http, self._discovery = settings, context, http, discovery
        self._connection = Connection(settings, context.health("polymarket books"))
        self._tops: dict[str, Top] = {}  # kept over a reconnection, to tell a stale snapshot from a live one
        self._frozen = False

    async def run(self, emit: Emit) -> None:
        self._emit = emit
        await self._connection.keep(self._session)

    async def _session(self) -> None:
        await wait_for_games(self._discovery, self._connection, self._settings.gather_s)
        self._books = Books()
        self._games: dict[str, _Followed] = {}
        self._tokens: dict[str, _Followed] = {}
        self._heard: datetime | None = None
        self._answered_at = self._data_at = monotonic()
        try:
            async with opened(self._http, self._settings.books_url) as socket:
                await first_to_end(self._read(socket), self._tend(socket))
        except FeedError:
            await self._withdraw()
            raise
        if not self._discovery.games:
            await self._withdraw()

    async def _withdraw(self) -> None:
        sent = [quote for followed in self._games.values() for quote in followed.changes.sent.values()]
        await self._emit(withdrawn(sent, (), self._context.clock()))

    async def _read(self, socket: Socket) -> None:
        async for data in frames(socket):
            self._answered_at = monotonic()
            if data == b"PONG":
                continue
            try:
                for frame in decode_frames(data):
                    now = self._context.clock()
                    # A snapshot's own time is that of its last change, and not of its sending.
                    time = now if frame.event_type == "book" else min(frame.time or now, now)
                    for token in self._books.apply(frame, self._tokens):
                        self._touch(token, time)
                        self._frozen &= frame.event_type == "book"
            except InputError as error:  # a lost change spoils a book, so start again from snapshots
                raise FeedError(FeedState.MALFORMED, f"{error}; reconnecting") from None

    def _touch(self, token: str, time: datetime) -> None:
        top = self._books.top(token) or Top()
        self._frozen &= self._tops.get(token, top) == top
        self._tops[token] = top
        followed = self._tokens[token]
        followed.changed, followed.heard = True, max(time, followed.heard or time)
        self._heard, self._data_at = max(time, self._heard or time), monotonic()

    async def _tend(self, socket: Socket) -> None:
        settings, listed = self._settings, None
        pinged_at = calm_at = monotonic()
        while self._discovery.games:
            if listed is not self._discovery.games:
                await self._subscribe(socket, is_first=listed is None)
                listed = self._discovery.games
            # One goal moves several books in separate frames, which are sent on together.
            await asyncio.sleep(settings.gather_s)
            if monotonic() - pinged_at >= settings.ping_s:
                await socket.send_str("PING")
                pinged_at = monotonic()
            if monotonic() - self._answered_at > settings.ping_s + settings.timeout_s:
                raise FeedError(FeedState.FROZEN, "the socket does not answer pings; reconnecting")
            if not self._context.any_running(followed.game.listing for followed in self._games.values()):
                calm_at, self._frozen = monotonic(), False
                if monotonic() - self._data_at > _QUIET_S:
                    return
            elif monotonic() - max(calm_at, self._data_at) > settings.silence_s:
                self._frozen = True
                raise FeedError(
                    FeedState.FROZEN, "no book has changed while a match is in play; reconnecting"
                )
            if self._heard and not self._frozen:
                await self._emit(self._news(self._heard))
                self._connection.is_well(f"matches followed: {len(self._games)}")
            elif not self._heard and monotonic() - self._data_at > settings.ping_s + settings.timeout_s:
                raise FeedError(FeedState.FROZEN, "the socket sends no books; check polymarket.books_url")

    async def _subscribe(self, socket: Socket, is_first: bool) -> None:
        before, known = self._tokens, self._games
        self._tokens, self._games = {}, {}
        for listed in self._discovery.games:
            if len(self._tokens) + len(listed.tops) > MAX_TOKENS:
                break  # later matches come in as earlier ones end
            followed = self._games[listed.game.id] = known.get(listed.game.id) or _Followed(listed.game)
            followed.game = listed.game
            self._tokens |= dict.fromkeys(listed.tops, followed)
        self._tops = {token: top for token, top in self._tops.items() if token in self._tokens}
        added, gone = (
            [t for t in self._tokens if t not in before],
            [t for t in before if t not in self._tokens],
        )
        for token in gone:
            self._books.drop(token)
        if is_first:
            await socket.send_json({"type": "market", "assets_ids": added, "custom_feature_enabled": True})
        elif added:
            await socket.send_json({"operation": "subscribe", "assets_ids": added, "initial_dump": True})
        if gone:
            await socket.send_json({"operation": "unsubscribe", "assets_ids": gone})
            now = self._context.clock()
            for followed in {before[token].game.id: before[token] for token in gone}.values():
                await self._emit(
                    withdrawn(followed.changes.sent.values(), self._quotes(followed, now, now), now)
                )

    def _quotes(self, followed: _Followed, now: datetime, at: datetime) -> list[Quote]:
        tops = {token: top for token in followed.game.contracts if (top := self._books.top(token))}
        return followed.game.quotes(tops, now, at)

    def _news(self, socket_heard: datetime) -> list[Quote]:
        now, news = self._context.clock(), []
        for followed in self._games.values():
            in_play = now >= followed.game.listing.kickoff
            is_due = (
                followed.changes.is_due(now)
                if in_play
                else followed.changes.is_due(now, _PRE_MATCH_REFRESH_S)
            )
            if followed.heard and (followed.changed or is_due):
                # In play only a match's own data shows that its books are live.
                quotes = self._quotes(followed, now, followed.heard if in_play else socket_heard)
                news += followed.changes.news(quotes, now)
                followed.changed = False
        return news
