"""The experiments of Yuan and Sclaroff, and the accuracy of the recognition commands."""
