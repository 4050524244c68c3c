"""A run report as tables."""

from collections.abc import Callable
from pathlib import Path

from bot.cli.output import print_table
from bot.research.report import RunReport, SignalRow, Summary
from quarterball.journal import Status
from quarterball.markets import describe
from quarterball.odds import OddsFormat, format_price

_MAX_ROWS = 40


def _signal(row: SignalRow, style: OddsFormat) -> list[str]:
    return [
        f"{row.time:%m-%d %H:%M}",
        f"{row.home} v {row.away}",
        describe(row.market, row.selection, row.line, row.basis),
        row.book,
        format_price(row.fill_price or row.price, style),
        f"{row.edge:.1%}",
        str(row.stake),
        row.status,
        "-" if row.profit is None else f"{row.profit:+}",
        "-" if row.clv is None else f"{row.clv:+.1%}",
    ]


_MEASURES: dict[str, Callable[[Summary], object]] = {
    "Signals": lambda s: s.signals,
    "Filled": lambda s: s.fills,
    "Missed": lambda s: s.statuses.get(Status.MISSED, 0),
    "Still open": lambda s: s.statuses.get(Status.OPEN, 0),
    "Staked": lambda s: s.staked,
    "Profit": lambda s: f"{s.profit:+}",
    "Bankroll": lambda s: s.bankroll,
    "Return": lambda s: str(s.roi),
    "CLV before kick-off": lambda s: str(s.clv.pre_match),
    "CLV in play": lambda s: str(s.clv.in_play),
    "CLV before kick-off, own book": lambda s: str(s.clv.own_book_pre_match),
    "CLV in play, own book": lambda s: str(s.clv.own_book_in_play),
    "CLV missing": lambda s: ", ".join(f"{reason} {count}" for reason, count in s.clv.missing.items()) or "-",
    "Stop in force": lambda s: s.stopped or "-",
}


def print_report(report: RunReport, style: OddsFormat) -> None:
    summary = report.summary
    if report.signals:
        shown = report.signals[-_MAX_ROWS:]
        title = (
            "Signals" if shown == report.signals else f"The last {len(shown)} signals (--json has them all)"
        )
        columns = ("UTC", "Match", "Bet", "Book", "Price", "Edge", "Stake", "Status", "Profit", "CLV")
        print_table(title, columns, (_signal(row, style) for row in shown), text_columns=4)
    runs = {Path(name).name: run for name, run in (summary.comparison or {summary.strategy: summary}).items()}
    staked = {name: run for name, run in runs.items() if not name.endswith(" flat")}
    flat = {name: run for name, run in runs.items() if name not in staked}
    reasons = dict.fromkeys(reason for run in staked.values() for reason in run.refusals)
    rows = ([reason, *(run.refusals.get(reason, 0) for run in staked.values())] for reason in reasons)
    print_table("Refusals", ["Reason", *staked], rows)
    kind = "simulated matches" if summary.simulated else "matches"
    for title, chosen in (
        (f"Paper trading: {summary.matches} {kind}, {summary.events:,} events", staked),
        ("Every qualifying bet at a flat stake, with no limits or stops", flat),
    ):
        if chosen:
            measures = ([label, *map(measure, chosen.values())] for label, measure in _MEASURES.items())
            print_table(title, ["", *chosen], (row for row in measures if set(row[1:]) != {"-"}))
    print("Intervals are 95%, by match, and need ten matches or more.")
    if summary.simulated:
        print("This matchday is simulated, with edges put in on purpose. It is no evidence of a real one.")
