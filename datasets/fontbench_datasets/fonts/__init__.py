"""Reading font files and rendering their glyphs."""
