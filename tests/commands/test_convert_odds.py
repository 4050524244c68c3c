"""Real captures, against values worked out from the files by hand or by plain code here."""

import bz2
import gzip
import json
import tarfile
from collections import defaultdict
from datetime import datetime, timedelta

import pytest

from adapters.contracts import Top
from adapters.polymarket.books import Books, decode_frames
from quarterball.odds import to_american
from tests.espn_server import load
from tests.odds_servers import gamma_events, kalshi_markets, odds_event
from tests.play import at
from tests.support import events_of, run, run_json


def latest(events):
    return {(e["market"], e.get("line")): e for e in events if e["type"] == "quote"}


def cents(prices):
    return [price and round(100 / price, 2) for price in prices]


def saved(folder, name, content):
    (folder / name).write_text(json.dumps(content))
    return folder / name


def test_kalshis_markets(shared):
    quotes = latest(events_of("kalshi", shared / "feeds/kalshi/markets_epl_2026-03-16.json"))
    main, home, away = quotes["1x2", None], quotes["handicap", -0.5], quotes["handicap", 0.5]
    assert (main["home"], main["away"], main["competition"], main["kickoff"]) == (
        "Tottenham",
        "Nottingham",
        "eng.1",
        "2026-03-22T14:15:00Z",
    )
    assert (cents(main["prices"]), cents(main["lays"])) == ([39, 29, 35], [37, 27, 32])
    assert main["sizes"] == pytest.approx([79 * 0.39, 21039 * 0.29, 29023 * 0.35])
    assert (cents(home["prices"]), home["sizes"][1]) == ([39, 63], pytest.approx(8368 * 0.63))
    assert (cents(away["prices"]), cents(away["lays"]), away["basis"]) == ([68, 35], [65, 32], "match")


def test_kalshis_order_book_trades_and_settled_totals(shared):
    folder = shared / "feeds/kalshi"
    market = folder / "market_epl_2026-03-16.json"
    book = latest(events_of("kalshi", market, folder / "orderbook_epl_2026-03-16.json"))["handicap", -0.5]
    assert (cents(book["prices"]), book["sizes"][0]) == ([39, 63], 30.81)
    traded = [e for e in events_of("kalshi", market, folder / "trades_epl_2026-03-16.json") if "at" in e]
    assert [cents(e["prices"])[0] for e in traded if e["market"] == "1x2"] == [38, 40, 39, 39]
    totals = events_of("kalshi", folder / "markets_epl_totals_settled_2026-09.json")
    strikes = [m["floor_strike"] for m in load(folder / "markets_epl_totals_settled_2026-09.json")["markets"]]
    assert [(e["line"], e["prices"], e["away"]) for e in totals] == [
        (k, None, "Manchester United") for k in strikes
    ]


def test_polymarkets_event_and_books(shared):
    folder = shared / "feeds/polymarket"
    event, books = folder / "gamma_events_mls_2026-07-29.json", folder / "clob_books_soccer_2026-07-29.json"
    for files in ([event], [books, event]):
        main = latest(events_of("polymarket", *files))["1x2", None]
        assert (cents(main["prices"]), cents(main["lays"])) == ([69, 58, 44], [30, 22, 10])
    assert (main["kickoff"], main["fee"], main["delay"]) == (
        "2026-08-08T20:30:00Z",
        0.05,
        1,
    )  # not the slug's date
    assert main["sizes"] == [round(8.68 * 0.69, 2), 5.8, 4.4]


def test_polymarkets_frames(shared):
    def frames(name):
        return decode_frames((shared / f"feeds/polymarket/{name}.json").read_bytes())

    books, (first, second) = Books(), frames("ws_market_subscribe_snapshot")
    assert [books.apply(frame, [first.asset_id]) for frame in (first, second)] == [[first.asset_id], []]
    assert books.top(first.asset_id) == Top(0.51, 0.52, 5, 40)
    (change,), (best,), (trade,) = (
        frames(f"ws_market_{name}") for name in ("price_change", "best_bid_ask", "last_trade_price")
    )
    assert books.apply(change, [change.price_changes[0].asset_id]) == []  # it has had no snapshot
    change.price_changes[0].asset_id = best.asset_id = trade.asset_id = first.asset_id
    for frame, top in ((trade, (0.51, 0.52)), (change, (0.39, 0.42)), (best, (0.78, 0.81))):
        books.apply(frame, [first.asset_id])
        assert books.top(first.asset_id)[:2] == top


def test_polymarkets_price_history_and_score(shared, tmp_path):
    folder, (event, _) = shared / "feeds/polymarket", gamma_events(shared, at(0))
    files = [
        saved(tmp_path, "event.json", event | {"gameId": 90106111}),
        folder / "ws_sports_soccer_2026-07-25.json",
    ]
    files.append(saved(tmp_path, "mexico.json", load(folder / "clob_prices_history.json")))
    *quotes, score = events_of("polymarket", *files, "--received", "2026-09-05T15:00:00")
    assert [cents(e["prices"]) for e in quotes if e.get("market") == "1x2"] == [[None, None, 0.15]] * 3
    assert (score["type"], score["score"]) == ("witness", [2, 1])
    assert "names no market" in run("convert", "polymarket", folder / "clob_prices_history.json").stderr


@pytest.mark.parametrize(
    ("change", "cause"),
    [
        ({"version": "v3"}, "version 'v3' is unknown"),
        ({"line": 1.5}, "do not agree"),
        ({"line": -1, "question": "Spread: Mexico (-1)"}, "not a half goal"),
        ({"feeSchedule": {"rate": 0.25, "exponent": 2}}, "exponent"),
    ],
)
def test_a_polymarket_market_in_doubt_is_left_out(shared, tmp_path, change, cause):
    event, child = gamma_events(shared, at(0))
    child["markets"][0] |= change
    done = run("convert", "polymarket", saved(tmp_path, "events.json", {"events": [event, child]}))
    lines = set(latest(map(json.loads, done.stdout.splitlines())))
    assert (lines, cause in done.stderr) == (
        {("1x2", None), ("handicap", -0.5), ("handicap", 0.5), ("total", 2.5)},
        True,
    )


@pytest.mark.parametrize("is_american", [False, True])
@pytest.mark.parametrize(
    "wrap", [lambda e: [e], lambda e: e, lambda e: {"timestamp": at(-600).isoformat(), "data": [e]}]
)
def test_the_odds_api_in_either_format(tmp_path, is_american, wrap):
    event = odds_event(at(0), at(-600))
    for outcome in (o for book in event["bookmakers"] for m in book["markets"] for o in m["outcomes"]):
        outcome["price"] = round(to_american(outcome["price"])) if is_american else outcome["price"]
    match, *quotes = events_of("the-odds-api", saved(tmp_path, "odds.json", wrap(event)))
    assert (match["match"], match["competition"], match["home"]) == (
        f"the-odds-api:{'e' * 32}",
        "fifa.world",
        "Mexico",
    )
    assert [(q["book"], q["market"], q.get("line"), q["prices"], q.get("lays")) for q in quotes] == [
        ("pinnacle", "1x2", None, pytest.approx([2.22, 3.15, 3.9]), None),
        ("pinnacle", "handicap", -0.25, pytest.approx([1.88, 2.04], abs=0.005), None),
        ("pinnacle", "total", 2.5, pytest.approx([2.68, 1.53], abs=0.005), None),
        ("betfair", "1x2", None, pytest.approx([2.26, 3.2, 3.95]), pytest.approx([2.28, 3.25, 4.05])),
    ]


def test_in_play_an_old_update_is_a_suspension_and_the_basis_is_unknown(tmp_path):
    event = odds_event(at(0), at(600))
    event["bookmakers"][0]["markets"][0]["last_update"] = at(480).isoformat()
    event["bookmakers"][1]["markets"][0]["outcomes"][0]["price"] = 0
    done = run("convert", "the-odds-api", saved(tmp_path, "odds.json", [event]))
    quotes = latest(map(json.loads, done.stdout.splitlines()))
    assert (quotes["1x2", None]["prices"], "basis" in quotes["handicap", -0.25]) == (None, False)
    assert "betfair_ex_eu, h2h: 0 is not a decimal price" in done.stderr


def test_converted_odds_replay_alone(tmp_path):
    books = {
        "pinnacle": [("h2h", ("Mexico", 2.0), ("Ecuador", 4.0), ("Draw", 4.0))],
        "coolbet": [("spreads", ("Mexico", 2.2, -0.5), ("Ecuador", 1.7, 0.5))],
    }
    answer = saved(tmp_path, "odds.json", [odds_event(at(0), at(-600), books)])
    (tmp_path / "odds.jsonl").write_text(run("convert", "the-odds-api", answer).stdout)
    (signal,) = run_json("replay", tmp_path)["signals"]
    assert (signal["book"], signal["edge"]) == ("coolbet", pytest.approx(0.1, abs=1e-3))


def test_betfairs_ladders(shared):
    path = shared / "feeds/betfair/stream_match_odds_asian_handicap_2025-05-07.jsonl"
    ladders = defaultdict(dict)
    for line in path.read_text().splitlines():
        for market in (m for m in json.loads(line)["mc"] if m["id"] == "1.242971311"):
            if definition := market.get("marketDefinition"):
                match, (home, away) = definition["eventId"], (r["id"] for r in definition["runners"][:2])
            for change in market.get("rc", ()):
                for side in ("atb", "atl"):
                    ladders[change["id"], change.get("hc", 0), side].update(change.get(side, ()))

    def best(runner, line, side):
        ladder = [level for level in ladders[runner, line, side].items() if level[1]]
        return (max if side == "atb" else min)(ladder, default=(None, None))

    quotes = latest(e for e in events_of("betfair", path) if e["match"] == f"betfair:{match}")
    for line in (quarters / 4 for quarters in range(-8, 9)):
        backs, lays = ([best(home, line, side), best(away, -line, side)] for side in ("atb", "atl"))
        found = quotes.get(("handicap", line), dict.fromkeys(("prices", "lays", "sizes"), (None, None)))
        assert list(zip(found["prices"], found["sizes"], strict=True)) == backs
        assert list(found["lays"]) == [price for price, _ in lays]


def test_betfairs_best_offers_take_their_names_from_a_catalogue(shared):
    folder = shared / "feeds/betfair"
    events = events_of(
        "betfair", folder / "mcm_image_match_odds_2026-01.json", folder / "catalogue_2026-01.json"
    )
    first = next(e for e in events if e["match"] == "betfair:35187438" and e["type"] == "quote")
    assert (first["prices"], first["lays"], first["sizes"]) == (
        [2.4, 3.5, 3.25],
        [2.46, 3.65, 3.45],
        [21, 162.68, 8.7],
    )
    assert ("St Johnstone", "Partick") in {(e["home"], e["away"]) for e in events if e["type"] == "match"}


def test_betfairs_traded_prices_in_every_packing(shared, tmp_path):
    path = shared / "data/inplay/betfair-stream/2017-04-30_Middlesbrough-ManCity_all-markets.bz2"
    events = events_of("betfair", path)
    before = latest(e for e in events if e.get("prices") and "delay" not in e)
    assert before["1x2", None]["prices"][2] == pytest.approx(1.3, abs=0.02)  # Man City, as its notes say
    assert before["total", 0.5]["prices"][0] < 1.1 < before["total", 0.5]["prices"][1]
    assert latest(events)["1x2", None]["prices"] is None
    (tmp_path / "1.1311").write_bytes(content := bz2.decompress(path.read_bytes()))
    (tmp_path / "m.gz").write_bytes(gzip.compress(content))
    with tarfile.open(tmp_path / "data.tar", "w", dereference=True) as archive:
        archive.add(path, "BASIC/2017/Apr/30/28202626.bz2")
    for name in ("1.1311", "m.gz", "data.tar"):
        assert events_of("betfair", tmp_path / name) == events


@pytest.mark.parametrize("source", ["betfair", "kalshi", "polymarket", "the-odds-api"])
@pytest.mark.parametrize(
    "content",
    [
        b"",
        b'{"markets": [{"tick',
        b"<html>",
        b'{"message": "no"}',
        pytest.param(b"[" * 100_000, id="deep"),
        None,
    ],
)
def test_a_file_that_is_something_else_is_named(tmp_path, source, content):
    if content is not None:
        (tmp_path / "odd.json").write_bytes(content)
    assert "odd.json" in run("convert", source, tmp_path / "odd.json", code=1).stderr


def test_a_match_rebuilt_from_its_summary_and_candles_is_its_recording(shared, tmp_path):
    lines = gzip.decompress((shared / "data/recordings/wc2026/760414.jsonl.gz").read_bytes()).splitlines()
    theirs = [json.loads(line) for line in lines]
    quotes = [e for e in theirs if e.get("book") == "kalshi" and e["prices"]]
    markets = json.dumps(kalshi_markets(shared, datetime.fromisoformat(theirs[0]["kickoff"]))[:3])
    markets = json.loads(markets.replace("Mexico", "Czechia").replace("Ecuador", "Korea Republic"))

    def candle(quote, place):
        bid, ask = (quote[side][place] for side in ("lays", "prices"))
        return {
            "end_period_ts": int(datetime.fromisoformat(quote["at"]).timestamp()),
            "yes_bid": {"close_dollars": f"{1 / bid if bid else 0:.2f}"},
            "yes_ask": {"close_dollars": f"{1 / ask if ask else 1:.2f}"},
        }

    candles = [
        {"market_ticker": m["ticker"], "candlesticks": [candle(q, 2 - n) for q in quotes]}
        for n, m in enumerate(markets)
    ]
    files = (
        saved(tmp_path, "markets.json", [m | {"status": "finalized"} for m in markets]),
        saved(tmp_path, "candles.json", {"markets": candles}),
    )
    summary = shared / "feeds/espn/summaries/fifa.world/760414.json.gz"

    def changes(events):
        first = {}
        for event in (e for e in events if e["type"] == "match"):
            first.setdefault((event["phase"], *event["score"]), datetime.fromisoformat(event["received"]))
        return first

    for lag_s in (50, 200):
        ours = events_of("kalshi", *files, "--summary", summary, "--lag", lag_s)
        assert list(changes(ours)) == list(changes(theirs))
        for state, time in list(changes(theirs).items())[1:]:
            assert abs(changes(ours)[state] - time - timedelta(seconds=lag_s - 50)) <= timedelta(seconds=20)
    prices = {e["at"]: cents(e["prices"]) for e in ours if e.get("market") == "1x2" and "at" in e}
    assert len(prices) > 200
    for quote in (quote for quote in quotes if quote["at"] in prices):
        assert prices[quote["at"]] == pytest.approx(cents(quote["prices"]), abs=0.01)
    (tmp_path / "match.jsonl").write_text("\n".join(map(json.dumps, ours)))
    assert run_json("replay", tmp_path / "match.jsonl")["summary"]["refusals"]["unexplained_move"] > 5
    other = shared / "feeds/espn/summaries/fifa.world/760493.json.gz"
    assert "hold no price for" in run("convert", "kalshi", *files, "--summary", other, code=1).stderr
