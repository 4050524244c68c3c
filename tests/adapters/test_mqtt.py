"""MQTT, against a real Mosquitto."""

import asyncio
import json
import subprocess
import tracemalloc
from datetime import timedelta

import aiomqtt
import pytest
from msgspec import structs

from adapters.mqtt.client import MqttFeed
from adapters.mqtt.inbox import Inbox
from adapters.mqtt.settings import MqttSettings
from quarterball.events import Quote
from tests.espn_server import until
from tests.feeds import context, now, running
from tests.play import Play, at

QUOTE = {"type": "quote", "match": "m", "book": "acme", "market": "1x2", "prices": [2, 3.5, 4]}


def feed(url, **changes):
    return MqttFeed(MqttSettings(url=url, retry_s=0.05, max_backoff_s=0.05, **changes), context())


async def publish(broker, *payloads, retain=False, topic="quarterball/events/x"):
    async with aiomqtt.Client("127.0.0.1", broker.port) as client:
        for payload in payloads:
            await client.publish(
                topic, payload if isinstance(payload, bytes) else json.dumps(payload), retain=retain
            )


def taken(*payloads, retained=False, wait_s=0):
    problems = []
    inbox = Inbox(problems.append)
    for payload in payloads:
        inbox.put(
            "t", payload if isinstance(payload, bytes) else json.dumps(payload).encode(), retained, at(0)
        )
    return inbox.take(at(wait_s)), problems


async def test_events_are_stamped_on_arrival_and_a_bad_one_costs_only_itself(mosquitto):
    async with running(feed(mosquitto.url)) as seen:
        await until(lambda: seen.states("mqtt"))
        await publish(mosquitto, b'{"type": "quo', b"\xff", QUOTE | {"received": "2001-01-01T00:00:00Z"})
        (event,) = await until(lambda: seen.events)
    assert (event.prices, now() - event.received < timedelta(minutes=1)) == ((2, 3.5, 4), True)
    assert seen.states("mqtt") == ["feed_ok", "feed_problem"]


async def test_a_retained_quote_counts_only_with_its_own_time(mosquitto):
    await publish(mosquitto, QUOTE, retain=True)
    await publish(
        mosquitto, QUOTE | {"book": "old", "at": at(0).isoformat()}, retain=True, topic="quarterball/events/y"
    )
    async with running(feed(mosquitto.url)) as seen:
        await until(lambda: seen.events)
        await asyncio.sleep(0.1)
    assert [(event.book, event.at) for event in seen.events] == [("old", at(0))]


async def test_a_flood_ends_on_the_newest_quote_of_each_market_though_the_engine_is_slow(mosquitto):
    batches, mqtt = [], feed(mosquitto.url)

    async def slowly(emit):
        async def delayed(batch):
            batches.append(batch)
            await asyncio.sleep(0.2)

        await mqtt(delayed)

    async with running(slowly) as seen:
        await until(lambda: seen.states("mqtt"))
        await publish(mosquitto, *(QUOTE | {"book": f"b{n % 3}", "fee": n / 10_000} for n in range(900)))
        await until(lambda: batches and batches[-1] and batches[-1][-1].fee == 0.0899)
    assert max(map(len, batches)) <= 3
    assert len(batches) < 100


def test_a_flood_takes_no_more_memory_than_its_markets():
    inbox, payloads = Inbox(pytest.fail), [json.dumps(QUOTE | {"book": f"b{n}"}).encode() for n in range(10)]
    tracemalloc.start()
    for payload in payloads * 2000:
        inbox.put("t", payload, False, at(0))
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert (len(inbox), peak < 200_000) == (10, True)


def test_past_the_limits_messages_are_refused(monkeypatch):
    monkeypatch.setattr("adapters.mqtt.inbox.MAX_WAITING", 2)
    events, problems = taken(b" " * 2**21, b"[" * 100_000, *(QUOTE | {"book": book} for book in "abc"))
    assert (len(events), len(problems)) == (2, 3)


@pytest.mark.parametrize("kind", ["opening", "reload", "tick", "forecast", "header", "witness"])
def test_the_daemons_own_events_are_refused(kind):
    events, (problem,) = taken({"type": kind, "match": "m", "rates": [9, 1, 0], "score": [0, 0]})
    assert (events, kind in problem) == ([], True)


def test_a_message_may_hold_an_array_lines_or_one_event_laid_out_for_reading():
    two = [QUOTE, QUOTE | {"book": "b"}]
    assert taken(two) == taken("\n".join(map(json.dumps, two)).encode())
    assert taken(json.dumps(two, indent=2).encode()) == taken(*two)
    assert [type(event) for event in taken(two)[0]] == [Quote, Quote]


def test_a_placeholder_date_is_refused():
    events, (problem,) = taken(QUOTE | {"kickoff": "0001-01-01T00:00:00+01:00"})
    assert (events, "the year 1 " in problem) == ([], True)


def test_a_quote_that_has_waited_keeps_its_age():
    assert [(event.received, event.at) for event in taken(QUOTE, wait_s=200)[0]] == [(at(200), at(0))]


def test_a_retained_score_in_play_is_dropped():
    fixture = {"competition": "eng.1", "kickoff": at(-600).isoformat(), "home": "Ash", "away": "Elm"}
    match = fixture | {"type": "match", "phase": "first_half", "clock": 60, "score": [0, 0], "reds": [0, 0]}
    assert (len(taken(match)[0]), taken(match, retained=True)) == (1, ([], []))


async def test_a_signal_waits_for_the_broker_unless_it_expires(mosquitto):
    mqtt, (signal,) = feed(mosquitto.url), Play().back_home().signals
    mqtt.publish_signal(signal)
    mqtt.publish_signal(structs.replace(signal, id="fresh", expires=now() + timedelta(minutes=1)))
    async with aiomqtt.Client("127.0.0.1", mosquitto.port) as listener:
        await listener.subscribe("quarterball/signals")
        async with running(mqtt):
            message = await asyncio.wait_for(anext(listener.messages), 10)
    assert json.loads(message.payload)["id"] == "fresh"


@pytest.fixture
def guarded(mosquitto):
    folder = mosquitto.folder
    certify = "openssl req -x509 -newkey ec -pkeyopt ec_paramgen_curve:P-256 -nodes"
    certify += " -keyout key -out cert -subj /CN=broker"
    subprocess.run(
        [*certify.split(), "-addext", "subjectAltName=IP:127.0.0.1"],
        cwd=folder,
        check=True,
        capture_output=True,
    )
    subprocess.run(["mosquitto_passwd", "-b", "-c", "users", "bot", "pa55"], cwd=folder, check=True)
    mosquitto.stop()
    mosquitto.start(f"certfile {folder}/cert\nkeyfile {folder}/key\npassword_file {folder}/users")
    return f"mqtts://127.0.0.1:{mosquitto.port}", str(folder / "cert")


@pytest.mark.parametrize(
    ("password", "trusted", "state", "advice"),
    [
        ("pa55", True, "feed_ok", "connected"),
        ("wrong", True, "feed_refused", "QUARTERBALL_MQTT_PASSWORD"),
        ("pa55", False, "feed_unreachable", "mqtt.ca_file"),
    ],
)
async def test_tls_and_credentials(guarded, monkeypatch, password, trusted, state, advice):
    monkeypatch.setenv("QUARTERBALL_MQTT_PASSWORD", password)
    async with running(feed(guarded[0], username="bot", ca_file=guarded[1] if trusted else None)) as seen:
        (log, *_) = await until(lambda: seen.logs)
    assert (log["event"], advice in log["detail"]) == (state, True)
