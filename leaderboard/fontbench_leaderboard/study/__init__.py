"""The blind user study: trials, votes and their analysis."""
