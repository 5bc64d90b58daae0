"""Runs: from settings to a directory with weights, glyphs and a result."""
