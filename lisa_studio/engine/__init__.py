"""Arrays in, arrays out. Knows no Qt, no project and no label format."""
