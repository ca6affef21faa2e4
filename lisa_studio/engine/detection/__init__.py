"""Algorithm 1 of the LISA paper, and the scan around it."""
