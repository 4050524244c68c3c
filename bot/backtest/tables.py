"""A backtest's report as tables of text, for the terminal and for the page."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

from bot.backtest.report import BacktestReport
from bot.backtest.scores import Gap


class Table(NamedTuple):
    title: str
    columns: Sequence[str]
    rows: Sequence[Sequence[object]]


def _gap(gap: Gap | None) -> str:
    if gap is None or gap.low == gap.high == 0:
        return "-"
    return f"{gap.mean:+.4f}" + ("" if gap.low is None else f" ({gap.low:+.4f} to {gap.high:+.4f})")


def _counts(counts: dict[str, int]) -> str:
    return ", ".join(f"{book} {count:,}" for book, count in counts.items()) or "none"


def headline(report: BacktestReport) -> str:
    return (
        f"{report.summary.matches:,} matches from {report.start} to {report.end}: model {report.model}, "
        f"strategy {report.summary.strategy}, betting at {', '.join(report.books)}"
    )


def notes(report: BacktestReport) -> list[str]:
    forecasts = report.forecasts
    return [
        forecasts.verdict,
        f"Early reference, by markets priced: {_counts(report.early_references)}. "
        f"Closing reference, by matches: {_counts(forecasts.closing_references)}.",
        *(
            [f"Matches with no earlier result to forecast from: {forecasts.missing:,}."]
            * bool(forecasts.missing)
        ),
        *report.notes,
        "Intervals are 95%, by match. Past results promise no profit.",
    ]


def tables(report: BacktestReport) -> Iterator[Table]:
    accuracy = report.forecasts.accuracy
    yield Table(
        "1X2 forecasts (lower is better)",
        ("Forecast", "Matches", "RPS", "Log loss", "Brier", "RPS above the close"),
        [
            (name, f"{a.matches:,}", f"{a.rps:.4f}", f"{a.log_loss:.4f}", f"{a.brier:.4f}", _gap(a.gap))
            for name, a in accuracy.items()
        ],
    )
    yield Table(
        "Calibration of the ratings",
        ("Ratings said", "Forecasts", "The close said", "It happened"),
        [
            (
                f"{b.forecast:.1%}",
                f"{b.forecasts:,}",
                f"{b.close:.1%}" if report.forecasts.closing_references else "-",
                f"{b.happened:.1%}",
            )
            for b in (accuracy["ratings"].calibration if "ratings" in accuracy else ())
        ],
    )
    yield Table(
        "Every qualifying bet at a flat stake",
        ("Bets", "CLV", "Return"),
        [
            ("All" if kind == "all" else f"{kind.capitalize()} {name}", group.clv, group.roi)
            for kind, groups in report.flat.items()
            for name, group in groups.items()
        ],
    )
    yield Table(
        "Staking (Kelly keeps to the caps, limits and stops)",
        ("Stakes", "Bets", "Final bankroll", "Largest drawdown", "Stop"),
        [
            (
                label,
                f"{s.bets:,}",
                f"{s.bankroll:,}",
                f"{s.drawdown:.1%}",
                f"halted {max(s.by_day)}" if s.stopped else "-",
            )
            for label, s in report.staking.items()
            if report.flat["all"]
        ],
    )
