"""`data=fonts`: renders or reads each face once, then splits the faces and the characters."""

import logging
import os
from collections.abc import Iterator, Sequence
from dataclasses import asdict, replace
from functools import partial
from itertools import islice
from pathlib import Path

from fontbench.config.checks import check_choice
from fontbench.errors import UserError, format_truncated_list
from fontbench.files import cache_folder, compute_digest, lock_directory, read_text, write_bytes
from fontbench.glyphs.image_files import BACKGROUNDS, find_glyph_files, read_glyph, refuse_white_on_black
from fontbench.glyphs.store import CATALOGUE, Catalogue, FaceGlyphs, GlyphStore
from fontbench.protocol.definition import VERSION
from fontbench_datasets import FontsConfig, faces
from fontbench_datasets.characters.decompositions import get_decompositions, read_ids
from fontbench_datasets.characters.lists import (
    get_characters_by_frequency,
    get_common_characters,
    parse_characters,
    select_unseen,
)
from fontbench_datasets.fonts.font_file import SUFFIXES
from fontbench_datasets.fonts.render import FaceRenderer, RenderedGlyph
from fontbench_datasets.user_fonts.discovery import DiscoveredFace, discover_faces, find_faces_in_files
from fontbench_datasets.user_fonts.official_layout import OfficialLayout, read_layout
from fontbench_datasets.user_fonts.similarity import find_similar_pairs
from fontbench_datasets.user_fonts.split import assign_lineages, assign_roles, get_explicit_roles

log = logging.getLogger(__name__)
SIZE = 64
INPUTS_FILE = "inputs.txt"  # a digest of all that the catalogue was made from


def prepare_user_fonts(config: FontsConfig) -> GlyphStore:
    store = _prepare_store(config)
    if not store.get_faces("validation"):
        log.warning(
            "there are no validation faces, and the %d faces make %d distinct designs; name some with "
            "data.validation=, add fonts, or raise data.similarity if distinct designs count as copies",
            len(store.faces),
            len(set(store.get_lineages().values())),
        )
    return store


def _prepare_store(config: FontsConfig) -> GlyphStore:
    if (root := config.path) is None:
        raise UserError(
            "data=fonts needs data.path=DIR, a directory with fonts or with an image directory per font"
        )
    check_choice("data.paper", config.paper, BACKGROUNDS)
    if config.similarity is not None and not 0 < config.similarity <= 1:
        raise UserError(
            f"data.similarity={config.similarity} is out of range; it must be above 0 and at most 1"
        )
    discovered, config = _add_external_content(discover_faces(root), config)
    layout, size = read_layout(root), config.size or SIZE
    characters = _resolve_characters(config, layout, discovered)
    ids = config.ids or (root / "ids.txt" if (root / "ids.txt").is_file() else None)
    decompositions = get_decompositions(characters, read_ids(ids) if ids else None)
    unseen_option = (
        parse_characters(config.unseen, config.encoding)
        if config.unseen and not config.unseen.isdecimal()
        else config.unseen
    )

    digest = compute_digest(VERSION, os.fsencode(root), characters)
    directory = cache_folder() / "stores" / f"fonts-{size}-{digest[:8]}"
    keys = {face.name: compute_digest(_compute_fingerprint(face), config.paper)[:16] for face in discovered}
    options = repr(asdict(config))
    inputs = compute_digest(
        keys, [face.role for face in discovered], options, unseen_option, asdict(layout), decompositions
    )
    with lock_directory(directory, wait=True):
        if (
            (directory / CATALOGUE).is_file()
            and (directory / INPUTS_FILE).is_file()
            and read_text(directory / INPUTS_FILE) == inputs
        ):
            return GlyphStore(directory)
        (directory / CATALOGUE).unlink(missing_ok=True)
        explicit_roles = get_explicit_roles(discovered, config)
        written = _write_faces(discovered, keys, characters, size, config.paper, directory)
        glyphs = [
            FaceGlyphs(name, directory / face.file, size, face.characters) for name, face in written.items()
        ]
        lineage = assign_lineages(discovered, find_similar_pairs(glyphs, config.similarity))
        _log_lineages(lineage)
        roles = assign_roles(
            explicit_roles, lineage, {name: len(face.characters) for name, face in written.items()}
        )
        content_face = next(face for face in glyphs if roles.get(face.name) == "content")
        content_characters = content_face.filter_available(characters)
        catalogue = Catalogue(
            name="fonts",
            size=size,
            characters=characters,
            unseen=_resolve_unseen(unseen_option, layout, content_characters),
            faces=[written[name].to_face(name, role, lineage[name]) for name, role in sorted(roles.items())],
            decompositions=get_decompositions(content_characters, decompositions),
            mapping=layout.mapping,
        )
        write_bytes(directory / INPUTS_FILE, inputs.encode())
        return GlyphStore.finish(directory, catalogue)


def _add_external_content(
    discovered: list[DiscoveredFace], config: FontsConfig
) -> tuple[list[DiscoveredFace], FontsConfig]:
    """`data.content` may be a path, which may lie outside the directory."""
    if not config.content or any(config.content in (face.name, face.path.name) for face in discovered):
        return discovered, config
    path = Path(config.content).expanduser().resolve()
    if existing := next((face for face in discovered if face.path == path), None):
        return discovered, replace(config, content=existing.name)
    if not path.exists():
        return discovered, config
    face = (
        find_faces_in_files([path])[0] if path.suffix.lower() in SUFFIXES else DiscoveredFace(path.name, path)
    )
    face.name += "-content" * any(face.name.casefold() == other.name.casefold() for other in discovered)
    return [*discovered, face], replace(config, content=face.name)


def _resolve_characters(
    config: FontsConfig, layout: OfficialLayout, discovered: Sequence[DiscoveredFace]
) -> str:
    if config.chars:
        requested = parse_characters(config.chars, config.encoding)
    elif layout.seen:
        requested = layout.seen + layout.unseen
    elif any(face.sources for face in discovered):
        requested = get_common_characters()
    else:
        requested = "".join(sorted(set().union(*(find_glyph_files(face.path) for face in discovered))))
    # References are chosen in this order, and the order in which the user typed them must not matter.
    rank = {character: index for index, character in enumerate(get_characters_by_frequency())}
    return "".join(sorted(set(requested + layout.references), key=lambda c: (rank.get(c, len(rank)), c)))


def _resolve_unseen(option: str | None, layout: OfficialLayout, characters: str) -> str:
    eligible = "".join(character for character in characters if character not in layout.references)
    if option is None and layout.unseen:
        selected = set(layout.unseen) - set(layout.seen)
    elif option is None or option.isdecimal():
        selected = set(select_unseen(eligible, None if option is None else int(option)))
    else:
        selected = set(option)
    return "".join(character for character in eligible if character in selected)


def _compute_fingerprint(face: DiscoveredFace) -> object:
    """Changes whenever one of the face's files does."""
    files = [str(source.path) for source in face.sources] or sorted(
        entry.path for entry in os.scandir(face.path)
    )
    stats = ((os.fsencode(file), os.stat(file)) for file in files)  # noqa: PTH116
    locations = [(source.index, source.location) for source in face.sources]
    return locations, [(name, stat.st_size, stat.st_mtime_ns, stat.st_ctime_ns) for name, stat in stats]


def _write_faces(
    discovered: Sequence[DiscoveredFace],
    keys: dict[str, str],
    characters: str,
    size: int,
    background: str | None,
    directory: Path,
) -> dict[str, faces.WrittenFace]:
    current = set(keys.values())
    for stale in directory.glob("*.glyphs"):
        if stale.stem not in current:
            stale.with_suffix(".json").unlink(missing_ok=True)
            stale.unlink()
    jobs = [
        partial(_write_face, face, characters, size, background, directory, keys[face.name])
        for face in discovered
        if not faces.read_written_face(directory, keys[face.name])
    ]
    faces.run_in_parallel("Rendering faces", jobs)
    written = {
        face.name: written_face
        for face in discovered
        if (written_face := faces.read_written_face(directory, keys[face.name]))
    }
    if empty := [str(face.path) for face in discovered if not written[face.name].characters]:
        raise UserError(
            f"none of the {len(characters):,} requested characters has a glyph in "
            f"{format_truncated_list(empty, 3)}; remove it, or choose other characters with data.chars="
        )
    return written


def _write_face(
    face: DiscoveredFace, characters: str, size: int, background: str | None, directory: Path, key: str
) -> None:
    if face.sources:
        faces.write_rendered_face(directory, key, FaceRenderer(face.sources, characters).render_glyphs(size))
        return
    if background is None:
        first_glyphs = islice(_read_images(face.path, characters, size, background), 16)
        refuse_white_on_black((glyph.pixels for glyph in first_glyphs), face.path, "data.paper")
    faces.write_rendered_face(directory, key, _read_images(face.path, characters, size, background))


def _read_images(
    directory: Path, characters: str, size: int, background: str | None
) -> Iterator[RenderedGlyph]:
    files = find_glyph_files(directory)
    for character in filter(files.__contains__, characters):
        pixels = read_glyph(files[character], size, background).pixels
        if pixels.min() != pixels.max():
            yield RenderedGlyph(character, pixels, pixels.tobytes())


def _log_lineages(lineage: dict[str, str]) -> None:
    for root_name in sorted({root_name for name, root_name in lineage.items() if name != root_name}):
        log.info(
            "One design, kept in one split: %s",
            format_truncated_list(name for name in lineage if lineage[name] == root_name),
        )
