"""Scoring a detector on labelled images, and showing what it got wrong."""
