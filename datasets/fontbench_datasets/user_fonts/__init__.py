"""`data=fonts`: a data set made of a user's font files or image directories."""
