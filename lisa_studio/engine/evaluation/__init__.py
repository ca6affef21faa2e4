"""Detections against labels: which match, and the curves and errors that follow."""
