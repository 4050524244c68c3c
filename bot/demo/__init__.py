"""A simulated matchday."""
