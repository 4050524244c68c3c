"""Messages that wait for the engine. Only the newest of each market is kept, which bounds a flood."""

from collections.abc import Callable
from datetime import datetime, timedelta
from typing import Any

import msgspec
from msgspec import structs

from adapters.parsing import BAD_DATA
from quarterball.events import Phase, Quote, Shot, Snapshot, subject, with_id

MAX_MESSAGE_BYTES = 2**20
MAX_WAITING = 50_000
_NOTICEABLE_WAIT = timedelta(seconds=1)

# The daemon's own events, which can set its bankroll and settings, are not among these.
Incoming = Snapshot | Quote | Shot
_ITEMS: msgspec.json.Decoder[dict[str, Any] | list[dict[str, Any]]] = msgspec.json.Decoder(
    dict[str, Any] | list[dict[str, Any]]
)
_EVENT: msgspec.json.Decoder[Incoming] = msgspec.json.Decoder(Incoming, strict=False)


class Inbox:
    def __init__(self, report: Callable[[str], None]) -> None:
        self._report = report
        self._waiting: dict[object, Incoming] = {}

    def __len__(self) -> int:
        return len(self._waiting)

    def put(self, topic: str, payload: bytes, retained: bool, now: datetime) -> None:
        """A message holds one event, an array of them, or one on each line."""
        if len(payload) > MAX_MESSAGE_BYTES:
            self._report(f"{topic}: a message is over the limit of {MAX_MESSAGE_BYTES // 2**20} MiB")
            return
        try:
            parts = _ITEMS.decode_lines(payload)
        except BAD_DATA as error:
            self._report(f"{topic}: {error}")
            return
        for fields in (fields for part in parts for fields in (part if isinstance(part, list) else [part])):
            try:
                stamped = with_id({"source": "mqtt"} | fields | {"received": now})
                event = _EVENT.decode(msgspec.json.encode(stamped))
            except BAD_DATA as error:
                self._report(f"{topic}: {error}")
            else:
                if not retained or _keeps(event):
                    self._keep(topic, event)

    def _keep(self, topic: str, event: Incoming) -> None:
        key = subject(event)
        known = self._waiting.get(key)
        if known is None and len(self._waiting) >= MAX_WAITING:
            self._report(f"{topic}: over the limit of {MAX_WAITING} markets waiting; new ones are dropped")
        elif not (
            isinstance(known, Quote)
            and isinstance(event, Quote)
            and known.at
            and event.at
            and event.at < known.at
        ):
            self._waiting.pop(key, None)  # so that the order of arrival holds
            self._waiting[key] = event

    def take(self, now: datetime) -> list[Incoming]:
        """As one moment, so that no price is judged against one that has been replaced already."""
        events, self._waiting = self._waiting.values(), {}
        return [
            structs.replace(event, received=now, at=event.received)
            if isinstance(event, Quote) and not event.at and now - event.received > _NOTICEABLE_WAIT
            else structs.replace(event, received=now)
            for event in events
        ]


def _keeps(event: Incoming) -> bool:
    """A retained message may be days old, so it counts only if it shows its age or does not go stale."""
    if isinstance(event, Snapshot):
        return event.phase == Phase.FULL_TIME or (
            event.phase == Phase.SCHEDULED and event.kickoff > event.received
        )
    return isinstance(event, Shot) or event.at is not None
