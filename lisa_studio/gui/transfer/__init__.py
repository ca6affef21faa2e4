"""The dialogs that bring labels in, take them out, and recover from what goes wrong."""
