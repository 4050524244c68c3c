import os
import shutil
from pathlib import Path

import pytest
import structlog
from hypothesis import settings

from tests.support import RedisServer, need

settings.register_profile("quick", derandomize=True, deadline=None, max_examples=100, database=None)
settings.load_profile("quick")


@pytest.fixture(autouse=True)
def home(tmp_path, monkeypatch):
    """Keeps every test away from the user's own journal, alerts and proxy."""
    for name in list(os.environ):
        if name.startswith("QUARTERBALL_") or name.lower().endswith("_proxy"):
            monkeypatch.delenv(name)
    monkeypatch.setenv("QUARTERBALL_HOME", str(tmp_path / "home"))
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
