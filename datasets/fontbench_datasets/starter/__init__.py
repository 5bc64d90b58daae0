"""The starter pack: a part of the open corpus, rendered at 64 px and shipped in the package."""
