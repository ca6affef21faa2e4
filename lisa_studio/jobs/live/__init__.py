"""Detectors on moving pictures: a source's newest frame is analysed, and may be recorded or captured."""
