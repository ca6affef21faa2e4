"""LISA Studio: boosted object detectors that align while they detect."""
