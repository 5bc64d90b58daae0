"""Options: their types, the presets, and their composition from the command line."""
