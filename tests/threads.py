"""The threads that a test may have leaked."""

import threading

from lisa_studio.engine.kernels import HELPER_NAME


def running_threads():
    """Without the engine's helpers, which are kept on purpose, and never work past the call that they help."""
    return {thread for thread in threading.enumerate() if not thread.name.startswith(HELPER_NAME)}
