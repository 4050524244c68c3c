"""Writing the journal through outages, other writers, and a store that comes back with less than it had."""

from collections.abc import Sequence
from pathlib import Path

import msgspec
import structlog

from quarterball.journal import (
    ENCODER,
    JOURNAL_VERSION,
    ConflictError,
    Entry,
    Store,
    StoreError,
    decode_entry,
    without_signals,
)
from risk.ledger import Ledger

log = structlog.get_logger()


class _Spill(msgspec.Struct):
    version: int
    entries: list[msgspec.Raw]


class JournalWriter:
    def __init__(self, store: Store, spill: Path | None) -> None:
        """`spill` is a file that holds what the store could not take, in case the daemon stops first."""
        self.store_up = True
        self._store, self._spill = store, spill
        self._written: list[Entry] = []
        self._waiting: list[Entry] = []

    @property
    def entries(self) -> list[Entry]:
        return self._written + self._waiting

    async def open(self) -> None:
        if self._spill and self._spill.exists():
            try:
                spill = msgspec.json.decode(self._spill.read_bytes(), type=_Spill)
            except ValueError as error:
                raise StoreError(f"{self._spill} is damaged: {error}") from None
            self._waiting = [
                decode_entry(bytes(raw), spill.version, str(self._spill)) for raw in spill.entries
            ]
        await self._reconcile()

    async def write(self, entries: Sequence[Entry]) -> bool:
        """False means that any signals among them were dropped, and the engine needs `entries` afresh."""
        if not self.store_up:
            self._hold(entries)
            return True
        try:
            await self._store.append(entries, len(self._written))
        except StoreError as error:
            # A signal that nobody was told of is better forgotten; what has happened is kept.
            self._hold(without_signals(entries))
            await self._recover(None if isinstance(error, ConflictError) else error)
            return False
        self._written += entries
        return True

    async def check(self) -> bool:
        """False means that the store or its content has changed, and the engine needs `entries` afresh."""
        if not self.store_up:
            await self._recover()
            return not self.store_up
        try:
            if await self._store.position() == len(self._written):
                return True
            await self._recover()
        except StoreError as error:
            await self._recover(error)
        return False

    async def _recover(self, failure: StoreError | None = None) -> None:
        if failure is None:
            try:
                await self._reconcile()
            except StoreError as error:
                failure = error
        if failure and self.store_up:
            log.warning("store_down", detail=f"{failure}; no new signals until it is back")
        elif not failure and not self.store_up:
            log.info("store_recovered", store=self._store.name)
        self.store_up = failure is None

    async def _reconcile(self) -> None:
        stored = await self._store.read()
        pairs = enumerate(zip(stored, self._written, strict=False))
        shared = next(
            (at for at, (theirs, ours) in pairs if theirs != ours), min(len(stored), len(self._written))
        )
        present, ledger, missing = set(stored[shared:]), Ledger.of(stored), []
        for entry in self.entries[shared:]:
            if entry not in present and not ledger.holds(entry):
                ledger.apply(entry)
                missing.append(entry)
        if missing:
            await self._store.append(missing, len(stored))
        if shared < len(self._written):
            log.warning("journal_restored", detail="the store had lost entries; turn on its persistence")
        self._written, self._waiting = stored + missing, []
        if self._spill:
            self._spill.unlink(missing_ok=True)

    def _hold(self, entries: Sequence[Entry]) -> None:
        self._waiting += entries
        if not (self._spill and entries):
            return
        try:
            self._spill.parent.mkdir(parents=True, exist_ok=True)
            draft = self._spill.with_suffix(".draft")
            draft.write_bytes(ENCODER.encode({"version": JOURNAL_VERSION, "entries": self._waiting}))
            draft.replace(self._spill)
        except OSError as error:
            log.error("entries_in_memory_only", count=len(self._waiting), detail=str(error))
