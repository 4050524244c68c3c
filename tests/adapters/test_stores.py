"""One suite for both stores."""

import asyncio
import sqlite3

import pytest

from adapters.stores.redis import RedisStore
from adapters.stores.sqlite import SqliteStore
from quarterball.journal import ConflictError, Resume, StoreDownError, StoreError
from tests.play import Play, at
from tests.support import free_port

ENTRIES = Play().back_home().tick(1).finish((1, 0)).entries


@pytest.fixture(params=["sqlite", "redis"])
async def place(request, tmp_path):
    class Place:
        server = request.getfixturevalue("redis_server") if request.param == "redis" else None
        path = tmp_path / "journal.sqlite"

        def open(self):
            opened.append(RedisStore(self.server.url, "j") if self.server else SqliteStore(self.path))
            return opened[-1]

        def tamper(self, sql, *command):
            if self.server:
                self.server.client.execute_command(*command)
            else:
                database = sqlite3.connect(self.path, isolation_level=None)
                database.execute(sql)
                database.close()

    opened = []
    yield Place()
    for store in opened:
        await store.close()


async def test_entries_come_back_whole_and_in_order(place):
    store = place.open()
    assert (await store.position(), await store.read()) == (0, [])
    await store.append(ENTRIES[:2], 0)
    await store.append(ENTRIES[2:], 2)
    other = place.open()
    assert (await other.position(), await other.read()) == (len(ENTRIES), ENTRIES)
    assert await other.read(3) == ENTRIES[3:]


@pytest.mark.parametrize("expected", [0, 2])
async def test_an_append_at_the_wrong_position_writes_nothing(place, expected):
    store = place.open()
    await store.append(ENTRIES[:1], 0)
    with pytest.raises(ConflictError):
        await store.append(ENTRIES[1:], expected)
    assert await store.read() == ENTRIES[:1]


async def test_of_several_writers_at_one_position_one_wins(place):
    outcomes = await asyncio.gather(
        *(place.open().append(ENTRIES, 0) for _ in range(5)), return_exceptions=True
    )
    assert (outcomes.count(None), await place.open().read()) == (1, ENTRIES)


async def test_a_long_journal_is_read_whole(place):
    entries = [Resume(at(second)) for second in range(12_000)]
    await place.open().append(entries, 0)
    assert await place.open().read() == entries


async def test_a_journal_with_its_start_cut_off_is_refused(place):
    await place.open().append(ENTRIES, 0)
    place.tamper("DELETE FROM journal WHERE position = 1", "XDEL", "j", "1-0")
    with pytest.raises(StoreError, match=r"deleted|trimmed"):
        await place.open().read()


async def test_a_newer_format_is_refused(place):
    await place.open().position()
    place.tamper(
        "INSERT INTO journal VALUES (1, 99, 'x', '{}')", "XADD", "j", "1-0", "version", 99, "data", "{}"
    )
    with pytest.raises(StoreError, match="newer"):
        await place.open().read()


async def test_a_store_that_is_down_says_so_without_its_password(tmp_path):
    for store in (RedisStore(f"redis://:hunter2@127.0.0.1:{free_port()}", "j"), SqliteStore(tmp_path)):
        with pytest.raises(StoreDownError) as raised:
            await store.append(ENTRIES, 0)
        assert "hunter2" not in str(raised.value)
        await store.close()
