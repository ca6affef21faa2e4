"""Label: draws and edits the ground truth."""
