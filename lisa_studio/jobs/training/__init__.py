"""From labels to a detector: what a training is given, how it is run, and what it leaves behind."""
