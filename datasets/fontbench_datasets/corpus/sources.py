"""Finds the font files of a corpus's faces: in a pack, or else in their archives."""

import logging
from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from fnmatch import fnmatchcase
from pathlib import Path, PurePosixPath
from tempfile import TemporaryDirectory

from fontbench.errors import UserError
from fontbench.runtime.progress import track_progress
from fontbench_datasets.corpus.archives import Archive, fetch_archive, get_local_mirrors, read_members
from fontbench_datasets.corpus.manifest import CorpusFace, load_outline_digests
from fontbench_datasets.corpus.packs import Pack
from fontbench_datasets.fonts.font_file import FontSource
from fontbench_datasets.fonts.render import FaceRenderer

log = logging.getLogger(__name__)
LICENCE_PATTERNS = ("usr/share/doc/*/copyright", "package/LICENSE*", "package/License.txt", "package/ofl.md")
PACKAGER_LICENCE_SCOPE = "@chinese-fonts/"  # these packages' LICENSE file is not that of the font


@dataclass(frozen=True)
class ExtractedFace:
    """Valid until the iteration that yields it ends."""

    face: CorpusFace
    renderer: FaceRenderer
    licence_text: str


@dataclass(frozen=True)
class ArchiveSource:
    """An archive whose sha256 is verified."""

    path: Path
    faces: Sequence[CorpusFace]

    def extract_faces(self, characters: str) -> Iterator[ExtractedFace]:
        if self.faces[0].archive.registry == "github":  # the archive is the font file
            for face in self.faces:
                yield ExtractedFace(face, _open_face(face, [self.path], face.index, characters), "")
            return
        font_patterns = [face.member for face in self.faces]
        with TemporaryDirectory() as directory:
            paths, licence_texts = dict[str, Path](), []
            for member, data in read_members(self.path, [*font_patterns, *LICENCE_PATTERNS]):
                if any(fnmatchcase(member, pattern) for pattern in font_patterns):
                    # Slices in different directories of one package can have the same name.
                    paths[member] = Path(directory, f"{len(paths)}-{PurePosixPath(member).name}")
                    paths[member].write_bytes(data)
                elif not self.faces[0].archive.package.startswith(PACKAGER_LICENCE_SCOPE):
                    licence_texts.append(data.decode(errors="replace"))
            for face in self.faces:
                files = [paths[member] for member in sorted(paths) if fnmatchcase(member, face.member)]
                renderer = _open_face(face, files, face.index, characters)
                yield ExtractedFace(face, renderer, "\n".join(licence_texts))


@dataclass(frozen=True)
class PackSource:
    pack: Pack
    face: CorpusFace

    def extract_faces(self, characters: str) -> Iterator[ExtractedFace]:
        with TemporaryDirectory() as directory:
            fonts = self.pack.read_fonts(self.face.name)
            renderer = open_subsets(self.face, fonts, characters, Path(directory), f"in {self.pack.path}")
            yield ExtractedFace(self.face, renderer, self.pack.read_licence(self.face.name))


def open_subsets(
    face: CorpusFace, fonts: Sequence[bytes], characters: str, directory: Path, origin: str
) -> FaceRenderer:
    """Writes `fonts` into `directory`, and verifies their outlines against the face's pinned digest."""
    paths = [directory / f"{face.name}-{index}.ttf" for index in range(len(fonts))]
    for path, data in zip(paths, fonts, strict=True):
        path.write_bytes(data)
    renderer = _open_face(face, paths, 0, characters)
    if (digest := renderer.outline_digest) != (expected := load_outline_digests()[face.name]):
        raise UserError(
            f"outline digest mismatch: {face.name} {origin} has {digest[:12]}…, not {expected[:12]}…; "
            "write the pack again from the archives, with this version of fontbench"
        )
    return renderer


def _open_face(face: CorpusFace, paths: Sequence[Path], index: int, characters: str) -> FaceRenderer:
    return FaceRenderer([FontSource(path, index) for path in paths], face.filter_included(characters))


def fetch_sources(faces: Sequence[CorpusFace], mirrors: Sequence[str]) -> list[ArchiveSource | PackSource]:
    """Downloads the archives of the faces that no pack has. The largest source is first."""
    local_mirrors = get_local_mirrors(mirrors)
    packed_faces = {Pack(path): Pack(path).list_faces() for path in local_mirrors if path.exists()}
    pack_sources = []
    pending: dict[Archive, list[CorpusFace]] = defaultdict(list)
    for face in faces:
        if pack := next((pack for pack, names in packed_faces.items() if face.name in names), None):
            pack_sources.append(PackSource(pack, face))
        else:
            pending[face.archive].append(face)
    megabytes = sum(archive.bytes for archive in pending) // 10**6
    log.info(
        "Reading %d faces from packs, and %d archives of %d MB", len(pack_sources), len(pending), megabytes
    )

    # A pack supplements apt and npm, whereas a mirror of archives replaces them.
    use_clients = sum(map(bool, packed_faces.values())) == len(set(mirrors))
    archive_sources = []
    with track_progress("Fetching (MB)", megabytes) as advance:
        for archive in sorted(pending, key=lambda archive: -archive.bytes):
            path = fetch_archive(archive, mirrors, use_clients=use_clients)
            archive_sources.append(ArchiveSource(path, pending[archive]))
            advance(archive.bytes // 10**6)
    return [*archive_sources, *pack_sources]
