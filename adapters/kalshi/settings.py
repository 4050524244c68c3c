"""Kalshi's settings. docs/settings.md explains each."""

from adapters.pace import PollSettings, Seconds, WebAddress


class KalshiSettings(PollSettings, frozen=True, forbid_unknown_fields=True, kw_only=True):
    url: WebAddress = "https://external-api.kalshi.com/trade-api/v2"
    pre_match_poll_s: Seconds = 60
    discover_s: Seconds = 600
    silence_s: Seconds = 90
