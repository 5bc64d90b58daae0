"""Builds and loads generators, and generates glyphs with them."""
