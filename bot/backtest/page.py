"""A backtest as one page that needs no network."""

import html
from collections.abc import Iterator

import jinja2
from plotly import graph_objects as go
from plotly.offline import get_plotlyjs

from bot.backtest.report import BacktestReport
from bot.backtest.tables import headline, notes, tables

_COLOURS = ("#6b7280", "#2563eb", "#d97706", "#dc2626")


def _bankroll(report: BacktestReport) -> go.Figure:
    lines = [
        go.Scatter(x=list(own.by_day), y=list(map(float, own.by_day.values())), name=label, mode="lines")
        for label, own in report.staking.items()
    ]
    return go.Figure(lines, {"title": "Bankroll"})


def _drawdown(report: BacktestReport) -> go.Figure:
    lines = [
        go.Scatter(x=list(own.by_day), y=[-fall for fall in own.falls()], name=label, mode="lines")
        for label, own in report.staking.items()
    ]
    return go.Figure(lines, {"title": "Drawdown", "yaxis": {"tickformat": ".0%"}})


def _calibration(report: BacktestReport) -> go.Figure:
    lines = [go.Scatter(x=[0, 1], y=[0, 1], mode="lines", line={"dash": "dot"}, name="perfect")]
    for label in ("ratings", "close"):
        bins = own.calibration if (own := report.forecasts.accuracy.get(label)) else []
        lines.append(go.Scatter(x=[b.forecast for b in bins], y=[b.happened for b in bins], name=label))
    axes = {
        f"{axis}axis": {"title": title, "tickformat": ".0%"}
        for axis, title in (("x", "Forecast"), ("y", "Happened"))
    }
    return go.Figure(lines, {"title": "Calibration", **axes})


def _clv(report: BacktestReport) -> go.Figure:
    groups = {
        html.escape(name): group.clv
        for kind in ("market", "odds", "league")
        for name, group in report.flat[kind].items()
        if group.clv.high is not None  # a bar with no interval would look certain
    }
    reach = [
        clv.high - clv.mean if clv.high is not None and clv.mean is not None else 0 for clv in groups.values()
    ]
    bars = go.Bar(
        x=list(groups),
        y=[clv.mean for clv in groups.values()],
        error_y={"array": reach, "thickness": 1},
        marker_color=_COLOURS[1],
    )
    return go.Figure(
        [bars],
        {"title": "CLV, with 95% intervals", "yaxis": {"tickformat": ".1%"}, "xaxis": {"type": "category"}},
    )


def _charts(report: BacktestReport) -> Iterator[str]:
    for number, chart in enumerate(
        (_bankroll, _drawdown, _clv, _calibration) if report.flat["all"] else (_calibration,)
    ):
        figure = chart(report).update_layout(
            template="plotly_white",
            colorway=_COLOURS,
            height=380,
            margin={"l": 50, "r": 20, "t": 50, "b": 40},
            legend={"orientation": "h", "y": -0.2},
        )
        yield figure.to_html(
            full_html=False, include_plotlyjs=False, div_id=f"chart{number}", config={"displayModeBar": False}
        )


def render_page(report: BacktestReport) -> str:
    pages = jinja2.Environment(loader=jinja2.PackageLoader(__package__, "."), autoescape=True)
    return pages.get_template("page.html").render(
        headline=headline(report),
        notes=notes(report),
        tables=tables(report),
        charts=_charts(report),
        plotly=get_plotlyjs(),
    )
