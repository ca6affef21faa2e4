"""The errors that are shown to users as they are, without a traceback."""


class UserError(Exception):
    """Something the user can mend. The message is one line that gives the cause and the remedy."""


class Cancelled(Exception):
    """Raised by a progress callback to end the work that called it."""


def missing_library(error: Exception) -> str:
    """What to tell a person on Linux when the wheel of Qt or of OpenCV cannot load a library of the system's."""
    return (
        f"A system library is missing ({error}); on Debian or Ubuntu: sudo apt install libegl1 libgl1 libdbus-1-3 "
        "libfontconfig1 libglib2.0-0 libxkbcommon-x11-0 libxcb-cursor0 libxcb-icccm4 libxcb-keysyms1 libxcb-shape0"
    )
