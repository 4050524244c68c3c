"""Polymarket's settings. docs/settings.md explains each."""

from typing import Annotated

from msgspec import Meta

from adapters.pace import FeedSettings, Seconds, WebAddress

_SocketAddress = Annotated[str, Meta(pattern=r"^wss?://[^\s/]")]


class PolymarketSettings(FeedSettings, frozen=True, forbid_unknown_fields=True, kw_only=True):
    url: WebAddress = "https://gamma-api.polymarket.com"
    books_url: _SocketAddress = "wss://ws-subscriptions-clob.polymarket.com/ws/market"
    scores_url: _SocketAddress = "wss://sports-api.polymarket.com/ws"
    retry_s: Seconds = 2
    discover_s: Seconds = 600
    ping_s: Seconds = 10
    gather_s: Seconds = 0.25
    silence_s: Seconds = 90
