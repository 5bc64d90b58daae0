"""The data behind the pages, with no UI code."""
