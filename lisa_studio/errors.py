"""The errors that are shown to users as they are, without a traceback."""


class UserError(Exception):
    """Something the user can mend. The message is one line that gives the cause and the remedy."""


class Cancelled(Exception):
    """Raised by a progress callback to end the work that called it."""
