"""Kalshi's match, spread and total markets, read without a key."""
