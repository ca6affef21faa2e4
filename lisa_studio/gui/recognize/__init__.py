"""The Recognize workspace."""
