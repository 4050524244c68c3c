"""Replays, their reports, and the fitting of shipped parameters."""
