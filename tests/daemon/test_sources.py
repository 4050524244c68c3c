"""The real `run`, `record` and `doctor`, against local servers for every source."""

import asyncio
import contextlib
import gzip
import json
import signal
from datetime import timedelta
from types import SimpleNamespace

import aiomqtt
import pytest

from tests.espn_server import MATCH, Espn, until
from tests.feeds import Running, now
from tests.odds_servers import KEY, Kalshi, OddsApi, Polymarket
from tests.support import free_port, run, run_json

QUICK = {"retry_s": 0.2, "max_backoff_s": 0.2}
PACE = {
    "espn": {"in_play_poll_s": 0.1, "pre_match_poll_s": 0.1},
    "polymarket": {"discover_s": 0.2, "ping_s": 0.1, "gather_s": 0.02, "silence_s": 1.5},
    "kalshi": {"in_play_poll_s": 0.1, "pre_match_poll_s": 0.1, "idle_poll_s": 0.1, "silence_s": 1.5},
    "the_odds_api": {"in_play_poll_s": 0.1, "pre_match_poll_s": 0.1},
    "mqtt": {"silence_s": 1.5},
}
HTTP_FEEDS = {"polymarket", "kalshi", "the-odds-api"}
SOCKETS = {"polymarket books", "polymarket scores"}


@pytest.fixture
async def world(shared, mosquitto, tmp_path, monkeypatch):
    monkeypatch.setenv("QUARTERBALL_ODDS_API_KEY", KEY)
    kickoff = now() + timedelta(minutes=20)
    async with contextlib.AsyncExitStack() as stack:
        espn = await stack.enter_async_context(Espn(shared))
        kinds = {"polymarket": Polymarket, "kalshi": Kalshi, "the_odds_api": OddsApi}
        servers = {
            name: await stack.enter_async_context(kind(shared, kickoff)) for name, kind in kinds.items()
        }
        espn.kickoff = kickoff
        espn.show("scheduled")
        addresses = {name: server.settings for name, server in servers.items()}
        addresses |= {"espn": {"url": espn.url}, "mqtt": {"url": mosquitto.url}}
        daemons = []

        def daemon(*only, top="", **changes):
            text = f'log_format = "json"\ntick_s = 0.1\ncompetitions = ["fifa.world"]\n{top}\n'
            text += "data.enabled = false\n"
            for name, pace in PACE.items():
                terms = QUICK | pace | addresses[name] | {"enabled": not only or name in ("espn", *only)}
                terms |= changes.get(name, {})
                text += f"[{name}]\n" + "".join(
                    f"{key} = {json.dumps(value)}\n" for key, value in terms.items()
                )
            daemons.append(Running(tmp_path, text))
            return daemons[-1]

        yield SimpleNamespace(espn=espn, broker=mosquitto, daemon=daemon, http=servers.values(), **servers)
        for started in daemons:
            if started.process and started.process.returncode is None:
                await started.stop(signal.SIGKILL)


def recorded(home):
    return b"".join(gzip.decompress(path.read_bytes()) for path in home.rglob("*.gz")).decode()


@pytest.mark.parametrize("source", ["polymarket", "kalshi", "mqtt"])
async def test_a_handicap_signal_at_one_book_from_another_sources_1x2(world, home, source):
    """DraftKings' captured Mexico -0.5 is made generous, and the sharp source has Mexico at 44%."""
    odds = world.espn.event["competitions"][0]["odds"][0]
    odds["moneyline"] = odds["total"] = None
    odds["pointSpread"]["home"]["close"] = {"line": "-0.5", "odds": "+145"}
    odds["pointSpread"]["away"]["close"] = {"line": "+0.5", "odds": "-190"}
    daemon = world.daemon(source, "mqtt", top='bet_at = ["draftkings"]')
    async with aiomqtt.Client("127.0.0.1", world.broker.port) as client:
        await client.subscribe([("quarterball/signals", 1), ("quarterball/fair/#", 0)])
        await daemon.start()
        if source == "mqtt":
            await until(lambda: any(log["feed"] == "mqtt" for log in daemon.logs("feed_ok")))
            fixture = {
                "competition": "fifa.world",
                "kickoff": world.espn.kickoff.isoformat(),
                "home": "ECUADOR",
                "away": "México",
            }
            quote = {"type": "quote", "book": "pinnacle", "market": "1x2", "prices": [4, 1 / 0.31, 1 / 0.44]}
            await client.publish("quarterball/events/mine", json.dumps(quote | fixture))
        heard = {}
        async with asyncio.timeout(30):
            while not ("signals" in heard and heard.get("fair", {}).get("1x2")):
                message = await anext(client.messages)
                heard[message.topic.value.split("/")[1]] = json.loads(message.payload)
    await daemon.stop()
    bet = heard["signals"]
    assert [bet[key] for key in ("match", "book", "market", "line", "selection")] == [
        f"espn:{MATCH}",
        "draftkings",
        "handicap",
        -0.5,
        "home",
    ]
    assert bet["edge"] == pytest.approx(0.44 * 2.45 - 1, abs=0.003)
    assert heard["fair"]["handicap"]["-0.5"] == pytest.approx([1 / 0.44, 1 / 0.56], abs=0.01)
    replayed = await asyncio.to_thread(run_json, "replay", home / "recordings")
    assert [(s["id"], s["edge"], s["stake"]) for s in replayed["signals"]] == [
        (bet["id"], bet["edge"], bet["stake"])
    ]


async def test_each_fault_is_one_warning_and_one_recovery_and_stops_nothing(world, home):
    kickoff = world.espn.kickoff = now() - timedelta(minutes=2)
    world.espn.show("first_half", 2)
    world.the_odds_api.kickoff, world.polymarket.event["startTime"] = kickoff, kickoff.isoformat()
    world.polymarket.is_lively = True
    daemon = world.daemon(mqtt={"silence_s": 600})
    await daemon.start()
    await until(lambda: {log["feed"] for log in daemon.logs("feed_ok")} >= HTTP_FEEDS | SOCKETS | {"mqtt"})

    @contextlib.asynccontextmanager
    async def expecting(warning, feeds):
        """The body causes the fault, awaits `warned`, and mends it."""
        start = len(daemon.logs())

        def told():
            events = [(log.get("feed"), log["event"]) for log in daemon.logs()[start:]]
            return sorted(pair for pair in events if pair[1].startswith("feed_") and pair[1] != "feed_ok")

        async def warned():
            await until(lambda: len(told()) >= len(feeds))
            await asyncio.sleep(0.6)  # several more failures

        yield warned
        await until(lambda: len(told()) >= 2 * len(feeds))
        assert told() == sorted((feed, event) for feed in feeds for event in (warning, "feed_recovered"))

    for fault, warning in (
        (401, "refused"),
        (403, "refused"),
        (429, "refused"),
        (500, "unreachable"),
        ("truncated", "malformed"),
    ):
        async with expecting(f"feed_{warning}", HTTP_FEEDS) as warned:
            for server in world.http:
                server.fault = fault
            await warned()
            for server in world.http:
                server.fault = None
    async with expecting("feed_unreachable", SOCKETS):
        await world.polymarket.drop()
    async with expecting("feed_malformed", {"polymarket books"}):
        await world.polymarket.send(world.polymarket.book_sockets, '{"event_type": "price_ch')
    async with expecting("feed_frozen", SOCKETS | {"kalshi", "the-odds-api"}) as warned:
        world.polymarket.is_lively = world.kalshi.is_lively = False
        world.the_odds_api.age = timedelta(minutes=3)
        await warned()
        await asyncio.sleep(1.5)  # long enough for a reconnection to be taken for a recovery
        world.polymarket.is_lively = world.kalshi.is_lively = True
        world.the_odds_api.age = timedelta(0)
    async with expecting("feed_unreachable", {"mqtt"}) as warned:
        world.broker.stop()
        await warned()
        world.broker.start()
    await world.polymarket.score("0-1")
    await until(lambda: daemon.logs("no_signal")[-1]["reason"] == "score_behind")
    await daemon.stop()
    assert not daemon.logs("engine_error")
    assert KEY not in recorded(home) + daemon.log_file.read_text()


async def test_an_unmatched_fixture_is_not_priced_and_its_alias_mends_that(world, home, tmp_path):
    world.kalshi.markets = json.loads(json.dumps(world.kalshi.markets).replace("Mexico", "El Tri"))
    daemon = world.daemon("kalshi")
    await daemon.start()
    (told,) = await until(lambda: daemon.logs("unmatched"))
    await daemon.stop()
    assert '"book":"kalshi"' not in recorded(home)
    saved = await asyncio.to_thread(
        run_json, "record", tmp_path / "saved", "--seconds", 1.5, "--config", daemon.config
    )
    unpriced = run("replay", saved["folder"], "--config", daemon.config)
    line = told["detail"].rpartition(": ")[2]
    assert (line, line in unpriced.stderr) == ('"El Tri" = "Mexico"', True)
    daemon.config.write_text(f"{daemon.config.read_text()}[aliases]\n{line}\n")
    summary = run_json("replay", saved["folder"], "--config", daemon.config)["summary"]
    assert (summary["warnings"], summary["matches"], summary["refusals"]["no_edge"] > 0) == (0, 1, True)


async def doctor(daemon, *options, code=0):
    done = await asyncio.to_thread(run, "doctor", "--json", "--config", daemon.config, *options, code=code)
    assert KEY not in done.stdout + done.stderr
    return {check["check"]: (check["status"], check["detail"]) for check in json.loads(done.stdout)["checks"]}


async def test_doctor_passes_a_sound_set_up_and_spends_no_credits(world, monkeypatch):
    monkeypatch.setenv("QUARTERBALL_ALERTS", f"json://127.0.0.1:{world.espn.port}/hook/x")
    checks = await doctor(world.daemon())
    assert {status for status, _ in checks.values()} == {"ok"}
    assert checks.keys() >= HTTP_FEEDS | SOCKETS | {
        "settings",
        "store",
        "mqtt",
        "espn fifa.world",
        "alert address 1",
    }
    assert (world.the_odds_api.remaining, len(world.espn.alerts)) == (5_000_000, 1)


async def test_doctor_names_each_failure_with_its_fix(world, monkeypatch):
    monkeypatch.setenv("QUARTERBALL_ALERTS", f"json://127.0.0.1:{free_port()}/x")
    world.kalshi.fault, world.the_odds_api.fault = 403, 401
    world.polymarket.event = json.loads(json.dumps(world.polymarket.event).replace("Mexico", "El Tri"))
    daemon = world.daemon(mqtt={"url": f"mqtt://127.0.0.1:{free_port()}"})
    checks = await doctor(daemon, "--store", f"redis://127.0.0.1:{free_port()}", code=1)
    for name, fix in {
        "store": "journal.store",
        "alert address 1": "QUARTERBALL_ALERTS",
        "kalshi": "kalshi.enabled",
        "the-odds-api": "QUARTERBALL_ODDS_API_KEY",
        "mqtt": "mqtt.url",
    }.items():
        assert (checks[name][0], fix in checks[name][1]) == ("failed", True), name
    assert '"El Tri" = "Mexico"' in checks["unmatched at polymarket"][1]
    daemon.config.write_text("[kalshi]\nenable = false")
    assert "did you mean enabled" in (await doctor(daemon, code=1))["settings"][1]
