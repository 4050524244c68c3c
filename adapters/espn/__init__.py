"""ESPN's public soccer API: parsers, and the poller that drives them."""
