"""The page "Make a font" of the app."""
