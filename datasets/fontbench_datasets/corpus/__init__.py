"""The open corpus: its manifest, its archives and its rendering."""
