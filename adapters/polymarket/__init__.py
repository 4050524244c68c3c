"""Polymarket's markets, order books and scores."""
