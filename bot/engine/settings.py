"""The settings that decide what the engine does. They hold no secret, so recordings keep them."""

from zoneinfo import ZoneInfo

from msgspec import Struct, field

from quarterball.books import KNOWN_BOOKS, ORDINARY_BOOK, Book
from risk.settings import PaperSettings, RiskSettings
from strategies.settings import GuardSettings, StrategySettings


class EngineSettings(Struct, frozen=True, forbid_unknown_fields=True):
    timezone: str = "UTC"
    bet_at: tuple[str, ...] | None = None
    strategy: StrategySettings = StrategySettings()
    guards: GuardSettings = GuardSettings()
    risk: RiskSettings = RiskSettings()
    paper: PaperSettings = PaperSettings()
    books: dict[str, Book] = field(default_factory=KNOWN_BOOKS.copy)

    def __post_init__(self) -> None:
        try:
            ZoneInfo(self.timezone)
        except (KeyError, ValueError, OSError):
            raise ValueError(f"`timezone` {self.timezone!r} is not a zone such as Europe/London") from None

    def book(self, name: str) -> Book:
        return self.books.get(name.strip().lower(), ORDINARY_BOOK)
