"""Measurements of accuracy, speed and memory. Each is run from the checkout as `python -m benchmarks.NAME`."""
