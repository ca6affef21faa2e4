"""Images, video and label files."""
