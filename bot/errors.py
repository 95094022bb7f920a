"""The one kind of failure that users see as a message instead of a traceback."""


class UserError(Exception):
    """Its text names the cause and the fix. The command prints it and exits with status 2."""
