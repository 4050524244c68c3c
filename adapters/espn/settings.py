"""ESPN's settings. docs/settings.md explains each."""

from typing import Annotated

from msgspec import Meta, Struct

_Seconds = Annotated[float, Meta(ge=0.01, le=86_400)]
_Slug = Annotated[str, Meta(pattern=r"^[a-z0-9_]+(\.[a-z0-9_]+)+$")]


class EspnSettings(Struct, frozen=True, forbid_unknown_fields=True):
    url: Annotated[str, Meta(pattern="^https?://")] = "https://site.api.espn.com/apis/site/v2/sports/soccer"
    competitions: tuple[_Slug, ...] = ("eng.1", "esp.1", "ger.1", "ita.1", "fra.1", "uefa.champions")
    # ESPN refuses browser strings and bare names, and accepts a name with a link.
    user_agent: Annotated[str, Meta(pattern=r"^[ -~]+$")] = (
        "Quarterball/0.1 (+https://github.com/search?q=quarterball)"
    )
    in_play_poll_s: _Seconds = 10
    pre_match_poll_s: _Seconds = 300
    idle_poll_s: _Seconds = 1800
    shots_poll_s: _Seconds = 60
    timeout_s: _Seconds = 10
    max_backoff_s: _Seconds = 300
