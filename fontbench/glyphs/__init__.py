"""Glyph images: their forms, their files and the store that holds them."""
