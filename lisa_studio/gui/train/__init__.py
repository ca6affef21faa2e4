"""The Train workspace: start runs, watch them learn, and keep them in order."""
