"""Money rules. docs/settings.md explains each."""

from typing import Annotated

from msgspec import Meta, Struct

_Share = Annotated[float, Meta(gt=0, le=1)]
_Money = Annotated[float, Meta(ge=0.01, le=1e12)]
_Seconds = Annotated[float, Meta(ge=0, le=86_400)]


class RiskSettings(Struct, frozen=True, forbid_unknown_fields=True):
    bankroll: _Money = 1000
    kelly_fraction: _Share = 0.25
    max_stake: _Share = 0.05
    min_stake: _Money = 1
    max_match_loss: _Share = 0.08
    max_open_loss: _Share = 0.30
    daily_loss_stop: _Share = 0.10
    drawdown_stop: _Share = 0.25


class PaperSettings(Struct, frozen=True, forbid_unknown_fields=True):
    reaction_s: _Seconds = 20
    expiry_s: _Seconds = 90
    retry_after_s: _Seconds = 300
    clv_after_s: _Seconds = 300
