"""The journal in a Redis Stream, where the entry at position n has the id `n-0`."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from typing import Any
from urllib.parse import urlsplit

from redis import exceptions
from redis.asyncio import Redis
from redis.asyncio.retry import Retry
from redis.backoff import NoBackoff

from quarterball.journal import (
    ENCODER,
    JOURNAL_VERSION,
    ConflictError,
    Entry,
    StoreDownError,
    StoreError,
    decode_entry,
    entry_type,
)

_PAGE = 5000
_TIMEOUT_S = 2

# ARGV: the expected position, the format version, then each entry's type and data.
_APPEND = """
local last = redis.call('XREVRANGE', KEYS[1], '+', '-', 'COUNT', 1)[1]
local position = last and tonumber(string.match(last[1], '^%d+')) or 0
if position ~= tonumber(ARGV[1]) then return 0 end
for i = 3, #ARGV, 2 do
    position = position + 1
    redis.call('XADD', KEYS[1], position .. '-0', 'version', ARGV[2], 'type', ARGV[i], 'data', ARGV[i + 1])
end
return 1
"""


class RedisStore:
    def __init__(self, url: str, stream: str, password: str | None = None) -> None:
        self._stream = stream
        try:
            parts = urlsplit(url)
            self.name = f"{parts.scheme}://{parts.netloc.rpartition('@')[2]}{parts.path} {stream}"
            # No retries here: an append sent twice would read as another writer's.
            self._redis: Any = Redis.from_url(
                url,
                password=password,
                socket_timeout=_TIMEOUT_S,
                socket_connect_timeout=_TIMEOUT_S,
                retry=Retry(NoBackoff(), 0),
            )
        except (ValueError, TypeError):
            raise StoreError("the Redis address is not of the form redis://host:6379/0") from None

    @contextmanager
    def _errors(self) -> Iterator[None]:
        try:
            yield
        except (exceptions.RedisError, OSError) as error:
            raise StoreDownError(f"{self.name}: {error}") from None

    async def position(self) -> int:
        with self._errors():
            last = await self._redis.xrevrange(self._stream, count=1)
        return int(last[0][0].partition(b"-")[0]) if last else 0

    async def read(self, after: int = 0) -> list[Entry]:
        entries: list[Entry] = []
        while True:
            first = after + len(entries) + 1
            with self._errors():
                page = await self._redis.xrange(self._stream, min=f"{first}-0", count=_PAGE)
            for position, (key, fields) in enumerate(page, first):
                place = f"{self.name}, entry {position}"
                if key != f"{position}-0".encode() or not fields.get(b"version", b"").isdigit():
                    raise StoreError(f"{place} is missing: the stream was trimmed, or is not a journal")
                entries.append(decode_entry(fields.get(b"data", b""), int(fields[b"version"]), place))
            if len(page) < _PAGE:
                return entries

    async def append(self, entries: Sequence[Entry], expected: int) -> None:
        fields = [field for entry in entries for field in (entry_type(entry), ENCODER.encode(entry))]
        with self._errors():
            appended = await self._redis.eval(_APPEND, 1, self._stream, expected, JOURNAL_VERSION, *fields)
        if not appended:
            raise ConflictError(f"{self.name}: another process has written to the journal")

    async def close(self) -> None:
        await self._redis.aclose()
