"""Errors whose message is written for the user."""


class QuarterballError(Exception):
    """The command line prints these without a traceback."""


class InputError(QuarterballError, ValueError):
    """A file, setting or argument cannot be used."""
