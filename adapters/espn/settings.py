"""ESPN's settings. docs/settings.md explains each."""

from typing import Annotated

from msgspec import Meta

from adapters.pace import USER_AGENT, PollSettings, Seconds, WebAddress


class EspnSettings(PollSettings, frozen=True, forbid_unknown_fields=True, kw_only=True):
    url: WebAddress = "https://site.api.espn.com/apis/site/v2/sports/soccer"
    user_agent: Annotated[str, Meta(pattern=r"^[ -~]+$")] = USER_AGENT
    shots_poll_s: Seconds = 60
