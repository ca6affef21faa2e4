"""Inspect: a debugger for one window."""
