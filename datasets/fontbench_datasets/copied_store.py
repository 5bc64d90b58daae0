"""`data=store`: a glyph store that was prepared elsewhere."""

from fontbench.errors import UserError
from fontbench.glyphs.store import GlyphStore
from fontbench_datasets import StoreConfig


def open_copied_store(config: StoreConfig) -> GlyphStore:
    if config.path is None:
        raise UserError("data=store needs data.path=DIR, the directory that holds store.json")
    return GlyphStore(config.path)
