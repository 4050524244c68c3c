"""Each parser's messages per second, from bytes to events: python benchmarks/parsers.py SHARED_FOLDER

Beside each is the standard library's json.loads alone on the same bytes, and for Betfair betfairlightweight.
"""

import gzip
import json
import sys
import timeit
from datetime import UTC, datetime
from pathlib import Path

import msgspec
from betfairlightweight import StreamListener

from adapters.betfair.markets import MESSAGE, Stream
from adapters.contracts import Game, handicap
from adapters.espn import parse as espn
from adapters.kalshi import parse as kalshi
from adapters.mqtt.inbox import Inbox
from adapters.polymarket import gamma
from adapters.polymarket.books import Books, decode_frames
from adapters.the_odds_api import parse as odds_api
from quarterball.events import Listing
from quarterball.registry import Registry

NOW = datetime(2026, 3, 1, tzinfo=UTC)
REGISTRY = Registry()


def fail(problem):
    raise RuntimeError(problem)


def items(data):
    return msgspec.json.decode(data, type=list[msgspec.Raw])


def kalshi_markets(messages):
    listed = kalshi.read_markets(kalshi.decode_markets(items(messages[0]), fail), REGISTRY, fail)
    return [game.quotes(listed.tops, NOW) for game in listed.games]


def kalshi_book(messages):
    return msgspec.json.decode(messages[0], type=dict[str, kalshi.OrderBook], strict=False)[
        "orderbook_fp"
    ].top


def gamma_events(messages):
    return gamma.read_games(gamma.decode_events(items(messages[0]), fail), REGISTRY, fail)


def polymarket_changes(snapshot, change):
    books, (book, _), token = (
        Books(),
        decode_frames(snapshot),
        decode_frames(change)[0].price_changes[0].asset_id,
    )
    book.asset_id = token
    books.apply(book, [token])
    game = Game("polymarket", "g", Listing("eng.1", NOW, "Ash", "Elm"), {token: handicap(0, -1.5)})

    def read(messages):
        (frame,) = decode_frames(messages[0])
        return game.quotes({token: books.top(token) for token in books.apply(frame, game.contracts)}, NOW)

    return read


def odds_answer():
    """Simulated, since real ones may not be passed on: 10 matches, 20 books and 3 markets."""
    sides = {"h2h": ("Ash", "Elm", "Draw"), "spreads": ("Ash", "Elm"), "totals": ("Over", "Under")}
    markets = [
        {"key": key, "last_update": NOW, "outcomes": [{"name": n, "price": 1.9, "point": 0} for n in names]}
        for key, names in sides.items()
    ]
    books = [{"key": f"book{n}", "markets": markets} for n in range(20)]
    fixture = {"sport_key": "soccer_epl", "commence_time": NOW, "home_team": "Ash", "away_team": "Elm"}
    return msgspec.json.encode([fixture | {"id": str(n), "bookmakers": books} for n in range(10)])


def mqtt(messages):
    inbox = Inbox(fail)
    for message in messages:
        inbox.put("topic", message, False, NOW)
    return inbox.take(NOW)


def betfair(messages):
    stream = Stream({})
    return [event for message in messages for event in stream.apply(MESSAGE.decode(message))]


class _Discard:
    def put(self, _):
        pass


def betfairlightweight(messages):
    listener = StreamListener(_Discard(), max_latency=None, lightweight=True)
    listener.register_stream(3, "marketSubscription")
    for message in messages:
        listener.on_data(message)


def rate(read, messages):
    timer = timeit.Timer(lambda: read(messages))
    number, _ = timer.autorange()
    return len(messages) * number / min(timer.repeat(3, number))


def main(shared):
    def capture(name):
        return (shared / "feeds" / name).read_bytes()

    change = capture("polymarket/ws_market_price_change.json")
    stream = capture("betfair/stream_match_odds_asian_handicap_2025-05-07.jsonl").splitlines()
    recorded = gzip.decompress((shared / "data/recordings/wc2026/760414.jsonl.gz").read_bytes()).splitlines()
    jobs = {
        "ESPN scoreboard": (
            lambda m: espn.parse(m[0], NOW),
            [capture("espn/scoreboard/eng.1_scheduled_odds.json")],
        ),
        "Polymarket event": (gamma_events, [capture("polymarket/gamma_events_mls_2026-07-29.json")]),
        "Polymarket price change": (
            polymarket_changes(capture("polymarket/ws_market_subscribe_snapshot.json"), change),
            [change],
        ),
        "Kalshi markets of a match": (kalshi_markets, [capture("kalshi/markets_epl_2026-03-16.json")]),
        "Kalshi order book": (kalshi_book, [capture("kalshi/orderbook_epl_2026-03-16.json")]),
        "The Odds API, 600 markets, simulated": (
            lambda m: odds_api.parse(m[0], REGISTRY, NOW),
            [odds_answer()],
        ),
        "MQTT event": (mqtt, recorded),
        "Betfair stream": (betfair, stream),
    }
    print("| Message | Per second | Times `json.loads` alone |\n|---|---|---|")
    for name, (read, messages) in jobs.items():
        ours = rate(read, messages)
        print(f"| {name} | {ours:,.0f} | {ours / rate(lambda m: list(map(json.loads, m)), messages):.2f} |")
    print(f"\nBetfair stream: {ours / rate(betfairlightweight, stream):.2f} times betfairlightweight")


if __name__ == "__main__":
    main(Path(sys.argv[1]))
