"""`data=open`, `data=open_v2` and `data=hangul`: fetches a corpus and renders it into a store."""

import logging
from collections.abc import Sequence
from functools import partial
from pathlib import Path

from fontbench.files import cache_folder, compute_digest, lock_directory
from fontbench.glyphs.store import CATALOGUE, Catalogue, GlyphStore
from fontbench.protocol.definition import VERSION
from fontbench_datasets import CorpusConfig, faces
from fontbench_datasets.characters.decompositions import get_decompositions
from fontbench_datasets.corpus.manifest import Corpus, CorpusFace, build_han_corpus, load_corpus
from fontbench_datasets.corpus.sources import ArchiveSource, PackSource, fetch_sources

log = logging.getLogger(__name__)
SIZE = 128


def prepare_corpus(name: str, config: CorpusConfig) -> GlyphStore:
    return render_store(load_corpus(name), config.size or SIZE, config.mirror)


prepare_open = partial(prepare_corpus, "open")
prepare_open_v2 = partial(prepare_corpus, "open_v2")
prepare_hangul = partial(prepare_corpus, "hangul")


def render_corpus(
    name: str, corpus_faces: Sequence[CorpusFace], characters: str, size: int, mirrors: Sequence[str]
) -> GlyphStore:
    """A store of any Han faces and characters."""
    return render_store(build_han_corpus(name, corpus_faces, characters), size, mirrors)


def render_store(corpus: Corpus, size: int, mirrors: Sequence[str]) -> GlyphStore:
    characters = corpus.characters
    digest = compute_digest(VERSION, corpus.faces, characters)
    directory = cache_folder() / "stores" / f"{corpus.name}-{size}-{digest[:8]}"
    with lock_directory(directory, wait=True):
        if (directory / CATALOGUE).is_file():
            return GlyphStore(directory)
        pending = [face for face in corpus.faces if not faces.read_written_face(directory, face.name)]
        log.info("Preparing data=%s at %d px once: %d faces", corpus.name, size, len(pending))
        sources = fetch_sources(pending, mirrors)
        faces.run_in_parallel(
            "Rendering", [partial(_render_source, source, characters, size, directory) for source in sources]
        )
        unseen = set(corpus.unseen)
        catalogue = Catalogue(
            name=corpus.name,
            size=size,
            characters=characters,
            unseen="".join(character for character in characters if character in unseen),
            faces=[
                written_face.to_face(face.name, face.role, face.lineage, face.licence)
                for face in corpus.faces
                if (written_face := faces.read_written_face(directory, face.name))
            ],
            decompositions=get_decompositions(characters, corpus.decompositions),
        )
        return GlyphStore.finish(directory, catalogue)


def _render_source(source: ArchiveSource | PackSource, characters: str, size: int, directory: Path) -> None:
    for extracted in source.extract_faces(characters):
        faces.write_rendered_face(directory, extracted.face.name, extracted.renderer.render_glyphs(size))
