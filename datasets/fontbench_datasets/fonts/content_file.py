"""The font that `content=` names: a file, or one face of a collection as `FILE#INDEX` or `FILE#FAMILY`."""

from dataclasses import dataclass
from pathlib import Path

from fontbench.errors import UserError, format_truncated_list
from fontbench.glyphs.store import FaceGlyphs, InMemoryFace
from fontbench_datasets.fonts.credits import Credit, get_fs_type, read_credit
from fontbench_datasets.fonts.font_file import FontFile, FontSource, translate_font_errors
from fontbench_datasets.fonts.render import FaceRenderer

MAX_FACE_COUNT = 256


@dataclass(frozen=True)
class ContentFile:
    source: FontSource
    credit: Credit
    fs_type: int
    is_ambiguous: bool  # the file is a collection, and its first face was selected by default

    def render_face(self, characters: str, size: int) -> FaceGlyphs:
        """Those of `characters` that the face has."""
        rendered = FaceRenderer([self.source], characters).render_glyphs(size)
        glyphs = {glyph.character: glyph.pixels for glyph in rendered}
        return InMemoryFace(self.credit.name, Path(), size, "".join(glyphs), glyphs.__getitem__)


def open_content_file(path: Path) -> ContentFile:
    selector = ""
    if not path.exists() and "#" in path.name:
        file_name, _, selector = path.name.rpartition("#")
        path = path.parent / file_name
    with translate_font_errors(path):
        file = _select_face(path, selector) if selector else FontFile(FontSource(path))
        return ContentFile(
            file.source, read_credit(file), get_fs_type(file), file.face_count > 1 and not selector
        )


def _select_face(path: Path, selector: str) -> FontFile:
    """`selector` is an index, a family name or a full name."""
    face_count = min(FontFile(FontSource(path)).face_count, MAX_FACE_COUNT)
    files = [FontFile(FontSource(path, index)) for index in range(face_count)]
    full_names = [file.tables["name"].getBestFullName() or "" for file in files]
    for names in (map(str, range(face_count)), full_names, (file.family for file in files)):
        matches = [file for file, name in zip(files, names, strict=True) if name.lower() == selector.lower()]
        if len(matches) == 1:
            return matches[0]
    choices = format_truncated_list((f"#{index} ({name})" for index, name in enumerate(full_names)), 12)
    raise UserError(f"#{selector} does not identify one face of {path}; choose from: {choices}")
