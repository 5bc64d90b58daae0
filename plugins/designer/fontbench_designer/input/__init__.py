"""The user's glyphs: the printable template, and readers of its scans, of glyph images and of fonts."""
