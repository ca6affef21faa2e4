"""The Samples workspace: what the trainer will be shown."""
