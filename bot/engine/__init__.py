"""The synchronous, deterministic engine: an event goes in, journal entries come out."""
