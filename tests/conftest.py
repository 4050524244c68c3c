import os
import shutil
from pathlib import Path

import pytest
import structlog
from hypothesis import settings

from tests.support import Mosquitto, RedisServer, free_port, need

CLOSED_PORT = free_port()

settings.register_profile("quick", derandomize=True, deadline=None, max_examples=100, database=None)
settings.load_profile("quick")


@pytest.fixture(autouse=True)
def home(tmp_path, monkeypatch):
    """Keeps every test away from the user's own journal, alerts and proxy."""
    for name in list(os.environ):
        if name.startswith("QUARTERBALL_") or name.lower().endswith("_proxy"):
            monkeypatch.delenv(name)
    monkeypatch.setenv("QUARTERBALL_HOME", str(tmp_path / "home"))
    # Should a test leave a feed at its real address, the request ends at a closed port on this machine.
    for name in ("https_proxy", "wss_proxy"):
        monkeypatch.setenv(name, f"http://127.0.0.1:{CLOSED_PORT}")
    monkeypatch.setenv("TZ", "UTC")
    yield tmp_path / "home"
    structlog.reset_defaults()


@pytest.fixture(scope="session")
def shared():
    folder = Path(__file__).parents[2] / "shared"
    need((folder / "feeds").is_dir(), "real feed captures and match data are not in ../shared")
    return folder


@pytest.fixture
def redis_server(tmp_path):
    need(shutil.which("redis-server"), "redis-server is not installed")
    server = RedisServer(tmp_path)
    server.start()
    yield server
    server.stop()


@pytest.fixture
def mosquitto():
    need(Mosquitto.PROGRAM, "mosquitto is not installed")
    broker = Mosquitto()
    broker.start()
    yield broker
    broker.stop()
    shutil.rmtree(broker.folder)
