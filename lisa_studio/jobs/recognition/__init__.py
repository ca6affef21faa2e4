"""Training recognizers on labels, using them, and adding and removing people."""
