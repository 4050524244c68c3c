"""Requests to ESPN, with each way of failing named."""

from collections.abc import Callable
from datetime import date, datetime

import aiohttp

from adapters.espn.parse import Parsed, parse
from adapters.espn.settings import EspnSettings
from adapters.feed import FeedError, FeedState
from quarterball.errors import InputError

MAX_RESPONSE_BYTES = 32 * 2**20  # after decompression; a whole season's board is about 3 MiB
BOARD_LIMIT = 500  # the default stops at 100, and 600 or more silently gives 25
_HINTS = {
    400: "check the slug in espn.competitions",
    403: "ESPN refuses some networks and user agents; see espn.user_agent",
    404: "check espn.url and the slug in espn.competitions",
    429: "too many requests; raise espn.in_play_poll_s",
}


class EspnClient:
    def __init__(self, settings: EspnSettings, clock: Callable[[], datetime]) -> None:
        self._url, self._clock = settings.url.rstrip("/"), clock
        self._session = aiohttp.ClientSession(
            headers={"User-Agent": settings.user_agent},
            timeout=aiohttp.ClientTimeout(total=settings.timeout_s),
            trust_env=True,
        )

    async def scoreboard(self, competition: str, day: date) -> Parsed:
        """One US Eastern day. ESPN refuses ranges, and picks the day itself if given none."""
        return await self._get(
            f"{competition}/scoreboard", {"dates": f"{day:%Y%m%d}", "limit": str(BOARD_LIMIT)}
        )

    async def summary(self, competition: str, match: str) -> Parsed:
        return await self._get(f"{competition}/summary", {"event": match.removeprefix("espn:")})

    async def close(self) -> None:
        await self._session.close()

    async def _get(self, path: str, query: dict[str, str]) -> Parsed:
        body = bytearray()
        try:
            async with self._session.get(f"{self._url}/{path}", params=query) as response:
                if response.status != 200:
                    wait = response.headers.get("Retry-After", "")
                    raise FeedError(
                        FeedState.REFUSED if response.status < 500 else FeedState.UNREACHABLE,
                        f"HTTP {response.status}: {_HINTS.get(response.status, response.reason)}",
                        min(float(wait), 3600) if wait.isdecimal() else 0,
                    )
                async for chunk in response.content.iter_chunked(2**16):
                    body += chunk
                    if len(body) > MAX_RESPONSE_BYTES:
                        raise InputError(f"the answer is over the limit of {MAX_RESPONSE_BYTES // 2**20} MiB")
            return parse(bytes(body), self._clock())
        except InputError as error:
            raise FeedError(FeedState.MALFORMED, str(error)) from None
        except (aiohttp.ClientError, TimeoutError) as error:
            # The error's own text can hold the whole address, which may carry a proxy's key.
            raise FeedError(FeedState.UNREACHABLE, type(error).__name__) from None
