"""The outside world: feeds, history files, recordings, journal stores and alerts."""
