"""The Odds API's settings. docs/settings.md explains each."""

from typing import Annotated, Literal

from msgspec import Meta

from adapters.pace import FeedSettings, Seconds, WebAddress

KEY_VARIABLE = "QUARTERBALL_ODDS_API_KEY"
_Key = Annotated[str, Meta(pattern=r"^[a-z0-9_]+$")]


class OddsApiSettings(FeedSettings, frozen=True, forbid_unknown_fields=True, kw_only=True):
    url: WebAddress = "https://api.the-odds-api.com/v4"
    regions: Annotated[tuple[_Key, ...], Meta(min_length=1)] = ("eu",)
    bookmakers: tuple[_Key, ...] = ()
    markets: Annotated[tuple[Literal["h2h", "spreads", "totals"], ...], Meta(min_length=1)] = (
        "h2h",
        "spreads",
        "totals",
    )
    reserve_credits: Annotated[int, Meta(ge=0)] = 60
    closing_s: Seconds = 120
    pre_match_s: Seconds = 21_600
    pre_match_poll_s: Seconds = 600
    in_play_poll_s: Seconds = 40

    @property
    def credits_per_call(self) -> int:
        return len(self.markets) * (-(-len(self.bookmakers) // 10) or len(self.regions))
