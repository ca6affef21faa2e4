"""Algorithm 2 of the LISA paper: a cascade and its alignment, learned together."""
