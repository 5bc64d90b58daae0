"""From glyph images to outlines, and from outlines to font files."""
