"""Following ESPN: often in play, rarely otherwise."""

import asyncio
import random
from collections.abc import Callable, Iterable, Mapping
from datetime import date, datetime, timedelta
from zoneinfo import ZoneInfo

import structlog
from msgspec import structs

from adapters.espn.client import BOARD_LIMIT, EspnClient
from adapters.espn.parse import Parsed
from adapters.espn.settings import EspnSettings
from adapters.feed import Emit, FeedError, FeedState, Health
from quarterball.events import PLAYING, Phase, Quote, Shot, Snapshot

EASTERN = ZoneInfo("America/New_York")
_WARM_UP_S = 300  # quick polls start early enough to catch the closing price
_SETTLING_S = 4 * 3600  # from kick-off, while a late start or a corrected result is likely

log = structlog.get_logger()

OpenMatches = Callable[[], Mapping[str, str]]  # matches with open bets, each with its competition


def eastern_days(now: datetime) -> list[date]:
    """Yesterday too, since a late match stays on the board of the day it began."""
    today = now.astimezone(EASTERN).date()
    return [today + timedelta(days) for days in (0, -1, 1)]


def poll_interval_s(matches: Iterable[Snapshot], now: datetime, settings: EspnSettings) -> float:
    interval_s = settings.idle_poll_s
    for match in matches:
        to_kickoff_s = (match.kickoff - now).total_seconds()
        if match.phase in PLAYING:
            interval_s = min(interval_s, settings.in_play_poll_s)
        elif to_kickoff_s > -_SETTLING_S:
            interval_s = min(interval_s, settings.pre_match_poll_s)
            if match.phase == Phase.SCHEDULED:
                interval_s = min(interval_s, max(to_kickoff_s - _WARM_UP_S, settings.in_play_poll_s))
    return interval_s


class EspnFeed:
    def __init__(
        self, settings: EspnSettings, clock: Callable[[], datetime], open_matches: OpenMatches
    ) -> None:
        self._settings, self._clock, self._open_matches = settings, clock, open_matches

    async def __call__(self, emit: Emit) -> None:
        client = EspnClient(self._settings, self._clock)
        # A bet is followed to its end, even if its competition has left the settings.
        held = [
            competition for match, competition in self._open_matches().items() if match.startswith("espn:")
        ]
        try:
            async with asyncio.TaskGroup() as tasks:
                for competition in dict.fromkeys([*self._settings.competitions, *held]):
                    follower = _Follower(
                        competition, client, self._settings, self._clock, self._open_matches, emit
                    )
                    tasks.create_task(follower.follow_boards())
                    tasks.create_task(follower.follow_summaries())
            await asyncio.Future()  # with no competitions there is nothing to do, and no reason to stop
        finally:
            await client.close()


class _Follower:
    """One competition."""

    def __init__(
        self,
        competition: str,
        client: EspnClient,
        settings: EspnSettings,
        clock: Callable[[], datetime],
        open_matches: OpenMatches,
        emit: Emit,
    ) -> None:
        self._competition, self._client, self._settings = competition, client, settings
        self._clock, self._open_matches, self._emit = clock, open_matches, emit
        self._boards: dict[date, Parsed] = {}
        self._summaries: dict[str, Parsed] = {}
        self._looked = asyncio.Event()

    async def follow_boards(self) -> None:
        health = Health(f"espn {self._competition}")
        due: dict[date, datetime] = {}
        failures: dict[date, int] = {}  # by day, so that one bad board cannot hold up a live one
        while True:
            now = self._clock()
            due = {day: due.get(day, now) for day in eastern_days(now)}
            failures = {day: count for day, count in failures.items() if day in due}
            self._boards = {day: board for day, board in self._boards.items() if day in due}
            day = min(due, key=due.__getitem__)
            await asyncio.sleep((due[day] - now).total_seconds())
            try:
                board = await self._read_board(day)
            except FeedError as error:
                health.failed(error)
                failures[day] = failures.get(day, 0) + 1
                wait_s = self._backoff_s(failures[day], error)
                await asyncio.sleep(error.retry_after_s)  # that request covers every day
                wait_s -= error.retry_after_s
            else:
                failures.pop(day, None)
                wait_s = poll_interval_s(board.snapshots, self._clock(), self._settings)
                if len(board.snapshots) < board.listed:  # the match that could not be read may be in play
                    wait_s = min(wait_s, self._settings.shots_poll_s)
            due[day] = self._clock() + timedelta(seconds=wait_s)
            if len(self._boards.keys() | failures.keys()) == len(due):
                self._looked.set()
                if not failures:
                    count = sum(board.listed for board in self._boards.values())
                    detail = f"{count} matches from yesterday to tomorrow"
                    health.answered(FeedState.OK if count else FeedState.EMPTY, detail)

    async def _read_board(self, day: date) -> Parsed:
        board = await self._client.scoreboard(self._competition, day)
        if board.listed >= BOARD_LIMIT:
            board.problems.append(f"the board for {day} stops at {BOARD_LIMIT} matches, so some are missing")
        previous = self._boards.get(day)
        if previous and not board.listed and any(match.phase in PLAYING for match in previous.snapshots):
            raise FeedError(FeedState.EMPTY, f"the board for {day} has gone blank with a match in play")
        self._boards[day] = board
        self._log_problems(board, previous)
        await self._emit([*_withdrawn(previous, board), *board.events])
        return board

    async def follow_summaries(self) -> None:
        """Shots of matches in play, and the result of any open bet that the boards do not give."""
        health = Health(f"espn {self._competition} summaries")
        due: dict[str, datetime] = {}
        await self._looked.wait()
        while True:
            listed = {match.match: match for board in self._boards.values() for match in board.snapshots}
            playing = [match for match, snapshot in listed.items() if snapshot.phase in PLAYING]
            unresolved = [
                match
                for match, competition in self._open_matches().items()
                if competition == self._competition
                and match.startswith("espn:")
                and (match not in listed or listed[match].disputed)
            ]
            due = {match: due.get(match, self._clock()) for match in playing + unresolved}
            self._summaries = {match: known for match, known in self._summaries.items() if match in due}
            for match in [match for match, time in due.items() if time <= self._clock()]:
                try:
                    summary = await self._client.summary(self._competition, match)
                except FeedError as error:
                    health.failed(error)
                    wait_s = max(self._backoff_s(health.failures, error), self._settings.shots_poll_s)
                else:
                    health.answered(FeedState.OK, "shots and late results")
                    known, self._summaries[match] = self._summaries.get(match), summary
                    self._log_problems(summary, known)
                    # The two endpoints lag differently, so only one of them ever gives a match's score.
                    scores = summary.snapshots if match in unresolved else []
                    await self._emit([*scores, *_new_shots(known, summary)])
                    interval_s = poll_interval_s(summary.snapshots, self._clock(), self._settings)
                    wait_s = max(interval_s if scores else 0, self._settings.shots_poll_s)
                due[match] = self._clock() + timedelta(seconds=wait_s)
            await asyncio.sleep(min(self._settings.in_play_poll_s, self._settings.shots_poll_s))

    def _backoff_s(self, failures: int, error: FeedError) -> float:
        doubled_s: float = self._settings.in_play_poll_s * 2 ** min(failures - 1, 20)
        return max(min(doubled_s, self._settings.max_backoff_s) * random.uniform(0.8, 1), error.retry_after_s)

    def _log_problems(self, parsed: Parsed, previous: Parsed | None) -> None:
        for problem in parsed.problems:
            if not previous or problem not in previous.problems:
                log.warning("feed_problem", feed=f"espn {self._competition}", detail=problem)


def _withdrawn(previous: Parsed | None, board: Parsed) -> list[Quote]:
    """ESPN shows one line a market, so a line that has gone is suspended."""

    def quotes(parsed: Parsed) -> dict[tuple[object, ...], Quote]:
        return {(q.match, q.book, q.market, q.line): q for q in parsed.events if isinstance(q, Quote)}

    standing = quotes(board)
    times = {match.match: match.received for match in board.snapshots}
    return [
        structs.replace(quote, received=times[quote.match], prices=None)
        for key, quote in (quotes(previous) if previous else {}).items()
        if key not in standing and quote.prices and quote.match in times
    ]


def _new_shots(previous: Parsed | None, summary: Parsed) -> list[Shot]:
    known = {shot.id: shot for shot in previous.events if isinstance(shot, Shot)} if previous else {}
    return [
        shot
        for shot in summary.events
        if isinstance(shot, Shot)
        and (shot.id not in known or structs.replace(known[shot.id], received=shot.received) != shot)
    ]
