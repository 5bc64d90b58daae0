"""Finds the faces below a directory: fonts, collection members, instances, slices and image directories."""

import re
import unicodedata
from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass, field
from pathlib import Path

from fontbench.errors import UserError
from fontbench.glyphs.image_files import find_glyph_files, list_visible_entries
from fontbench.glyphs.store import Role
from fontbench_datasets.fonts.font_file import SUFFIXES, FontFile, FontSource, translate_font_errors

MAX_DEPTH, MAX_FACES = 8, 5000
WEB_SUFFIXES = (".woff", ".woff2")
DIRECTORY_ROLES: dict[str, Role] = {
    "content": "content",
    "train": "train",
    "val": "validation",
    "valid": "validation",
    "validation": "validation",
    "test": "test",
}


@dataclass
class DiscoveredFace:
    name: str
    path: Path
    role: Role | None = None  # where a directory's name gives one
    sources: list[FontSource] = field(default_factory=list)  # empty for a directory of images
    family: str = ""
    style: str = ""


def discover_faces(root: Path) -> list[DiscoveredFace]:
    if not root.is_dir():
        raise UserError(
            f"{root} is not a directory; data.path names one with fonts, or with an image directory per font"
        )
    faces = []
    for face in _walk_directory(root, None, 0):
        faces.append(face)
        if len(faces) > MAX_FACES:
            raise UserError(f"{root} holds more than {MAX_FACES:,} faces, the limit for one data set")
    if not faces:
        raise UserError(
            f"{root} holds no font ({' '.join(SUFFIXES)}) and no directory of images named like 永.png"
        )
    _make_names_unique(faces, root)
    return faces


def _walk_directory(directory: Path, role: Role | None, depth: int) -> Iterator[DiscoveredFace]:
    if depth > MAX_DEPTH:
        raise UserError(f"{directory} is more than {MAX_DEPTH} directories deep; check for a symlink loop")
    entries = list_visible_entries(directory)
    fonts = [path for path in entries if path.suffix.lower() in SUFFIXES and not path.is_dir()]
    for face in find_faces_in_files(fonts):
        face.role = "content" if face.name.lower() == "content" else role
        yield face
    if depth and not fonts and find_glyph_files(directory):
        yield DiscoveredFace(directory.name, directory, role)
    for path in entries:
        if path.is_dir():
            yield from _walk_directory(path, DIRECTORY_ROLES.get(path.name.lower(), role), depth + 1)


def find_faces_in_files(paths: list[Path]) -> list[DiscoveredFace]:
    """Web fonts of one name are slices of one face, unless their outlines of a character differ."""
    faces: list[DiscoveredFace] = []
    sliced_faces: list[tuple[DiscoveredFace, dict[str, Path]]] = []  # with the file of each character
    for path in paths:
        with translate_font_errors(path):
            file = FontFile(FontSource(path))
            members = list(_iterate_members(file))
            if path.suffix.lower() not in WEB_SUFFIXES or len(members) > 1:
                faces += members
                continue
            (face,), characters = members, dict.fromkeys(file.glyph_ids, path)
            for merged, character_paths in sliced_faces:
                has_same_name = (merged.family, merged.style) == (face.family, face.style)
                if has_same_name and _is_slice_of(file, character_paths):
                    merged.sources += face.sources
                    merged.name = _join_common_words(merged.name, face.name) or merged.family or merged.name
                    character_paths |= characters
                    break
            else:
                faces.append(face)
                sliced_faces.append((face, characters))
    return faces


def _is_slice_of(file: FontFile, character_paths: dict[str, Path]) -> bool:
    shared = sorted(file.glyph_ids.keys() & character_paths.keys())
    if 2 * len(shared) < max(len(file.glyph_ids), 1):
        return True
    # A package of slices also holds Latin subsets, whole files and `.woff` duplicates.
    other = FontFile(FontSource(character_paths[shared[-1]]))
    samples = [character for character in shared if character_paths[character] == other.source.path][-8:]
    return all(
        file.get_outline(file.glyph_ids[c]).shape == other.get_outline(other.glyph_ids[c]).shape
        for c in samples
    )


def _iterate_members(first: FontFile) -> Iterator[DiscoveredFace]:
    path, count = first.source.path, first.face_count
    for index in range(count):
        file = FontFile(FontSource(path, index)) if index else first
        name = f"{path.stem}#{index}" if count > 1 else path.stem
        for instance, location in (file.get_instances() or {"": ()}).items():
            sources = [FontSource(path, index, location)]
            yield DiscoveredFace(
                f"{name} {instance}".strip(), path, None, sources, file.family, file.style + instance
            )


def _join_common_words(first: str, second: str) -> str:
    words = re.split(r"[-_. ]", second)
    return "-".join(word for word in re.split(r"[-_. ]", first) if word in words)


def _make_names_unique(faces: list[DiscoveredFace], root: Path) -> None:
    """Names become directory names, so they must be safe, and distinct even where case is ignored."""

    def sanitize(name: str) -> str:
        name = unicodedata.normalize("NFC", name)
        return re.sub(r'[<>:"/\\|?*\x00-\x1f\ud800-\udfff]', "-", name).strip(". ") or "font"

    def find_collisions() -> list[DiscoveredFace]:
        counts = Counter(face.name.casefold() for face in faces)
        return [face for face in faces if counts[face.name.casefold()] > 1]

    for face in faces:
        face.name = sanitize(face.name)
    for face in find_collisions():
        face.name = sanitize(
            f"{face.path.parent.relative_to(root)}/{face.name}{face.path.suffix}".removeprefix("./")
        )
    for index, face in enumerate(find_collisions(), 1):
        face.name += f"-{index}"
