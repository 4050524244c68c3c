"""The Odds API: many bookmakers, on a monthly quota."""
