"""The Evaluate workspace: how good a run is, and what it gets wrong."""
