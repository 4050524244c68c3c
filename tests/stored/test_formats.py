"""Files as released versions wrote them. Add new ones beside these; never change one."""

import json
import sqlite3
from decimal import Decimal
from pathlib import Path

from adapters.stores.sqlite import SqliteStore
from quarterball.journal import ENCODER
from risk.ledger import Ledger
from tests.support import run_json

HERE = Path(__file__).parent


async def test_journal_version_1_opens_whole(tmp_path):
    lines = (HERE / "journal-1.jsonl").read_text().splitlines()
    database = sqlite3.connect(tmp_path / "journal.sqlite", isolation_level=None)
    database.execute("CREATE TABLE journal (position INTEGER PRIMARY KEY, version, type, data)")
    database.executemany("INSERT INTO journal VALUES (NULL, 1, json_extract(?1, '$.type'), ?1)", zip(lines))
    database.close()
    store = SqliteStore(tmp_path / "journal.sqlite")
    entries = await store.read()
    await store.close()
    for line, entry in zip(lines, entries, strict=True):
        assert json.loads(line).items() <= json.loads(ENCODER.encode(entry)).items()
    ledger = Ledger.of(entries)
    assert (ledger.profit, ledger.stops, ledger.open_matches) == (Decimal("-50.00"), {}, {})


def test_recording_version_1_replays():
    report = run_json("replay", HERE / "recording-1.jsonl")
    assert [(s["match"], s["stake"], s["status"]) for s in report["signals"]] == [
        ("old", 20.83, "lost"),
        ("m", 41.66, "won"),
    ]
    assert report["summary"]["warnings"] == 0
