"""One module per command, each with a `command` function.

Every module is imported at start-up, so each imports numba, Qt and other slow libraries inside its function.
"""
