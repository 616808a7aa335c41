"""Errors whose message is written for the user."""


class NrtrError(Exception):
    """A problem that the user can fix; the command prints it without a traceback."""


class UsageError(NrtrError):
    """The options, or the files they name, cannot work."""


class ImageError(NrtrError):
    """One image cannot be read."""
