"""Betfair's stream files. There is no live connection, since its terms exclude read-only use."""
