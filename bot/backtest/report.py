"""A backtest's run report, with its forecasts' scores, its bets by kind, and each way of staking."""

from bisect import bisect
from collections import defaultdict
from collections.abc import Callable, Sequence
from datetime import date, timedelta
from decimal import Decimal
from itertools import accumulate

from msgspec import Struct

from bot.backtest.market import Fixture
from bot.backtest.run import FLAT, Backtest
from bot.backtest.scores import Forecasts, score_forecasts
from bot.engine.account import Account
from bot.research.report import Estimate, RunReport, SignalRow, Summary, clv_of, roi_of, run_report
from quarterball.journal import Settlement
from quarterball.proposals import Reason
from risk.ledger import Ledger
from risk.staking import bankroll

_BANDS = (1.5, 2.0, 3.0, 4.5)


class Group(Struct):
    clv: Estimate
    roi: Estimate


class Staking(Struct):
    bets: int
    bankroll: Decimal
    stopped: Reason | None
    by_day: dict[date, Decimal]
    drawdown: float = 0.0  # the largest

    def __post_init__(self) -> None:
        self.drawdown = round(max(self.falls()), 6)

    def falls(self) -> list[float]:
        """From the peak so far, as a share of it."""
        funds = self.by_day.values()
        return [float(1 - now / peak) for now, peak in zip(funds, accumulate(funds, max), strict=True)]


class BacktestReport(Struct):
    signals: list[SignalRow]
    summary: Summary
    model: str
    start: date
    end: date
    books: Sequence[str]
    early_references: dict[str, int]
    forecasts: Forecasts
    flat: dict[
        str, dict[str, Group]
    ]  # every qualifying bet at one stake: all, and by market, league, book and odds
    staking: dict[str, Staking]
    notes: list[str]


def _band(price: float) -> str:
    low, high = [1.0, *_BANDS, None][bisect(_BANDS, price) :][:2]
    return f"{low} to {high}" if high else f"{low} and over"


def _groups(rows: Sequence[SignalRow], key: Callable[[SignalRow], str]) -> dict[str, Group]:
    groups = defaultdict(list)
    for row in rows:
        groups[key(row)].append(row)
    return {name: Group(clv_of(own), roi_of(own)) for name, own in sorted(groups.items())}


def _staking(account: Account, start: date) -> Staking:
    funds = bankroll(account.settings.risk, Ledger())
    by_day = {start - timedelta(days=1): funds}
    for entry in account.entries:
        if isinstance(entry, Settlement):
            by_day[entry.time.date()] = funds = funds + entry.change
    bets = sum(len(record.bets) for record in account.ledger.matches.values())
    is_stopped = Reason.DRAWDOWN_STOP in account.refusals
    return Staking(bets, funds, Reason.DRAWDOWN_STOP if is_stopped else None, by_day)


def backtest_report(test: Backtest, fixtures: Sequence[Fixture], model: str, warnings: int) -> BacktestReport:
    leagues = {fixture.match: fixture.row.competition.lstrip(".") or "-" for fixture in fixtures}

    def report(account: Account) -> RunReport:
        return run_report(
            account,
            test.engine.now,
            account.ledger,
            leagues,
            account.refusals,
            test.events,
            warnings=warnings,
        )

    main, flat, start = report(test.main), report(test.accounts[FLAT]).signals, fixtures[0].priced_at.date()
    keys: dict[str, Callable[[SignalRow], str]] = {
        "all": lambda _: "all",
        "market": lambda row: row.market,
        "league": lambda row: leagues[row.match],
        "book": lambda row: row.book,
        "odds": lambda row: _band(row.price),
    }
    return BacktestReport(
        main.signals,
        main.summary,
        model,
        fixtures[0].row.day,
        fixtures[-1].row.day,
        test.books,
        dict(test.references.most_common()),
        score_forecasts(fixtures, test.main.settings.strategy),
        {name: _groups(flat, key) for name, key in keys.items()},
        {label: _staking(account, start) for label, account in test.accounts.items()},
        test.notes(),
    )
