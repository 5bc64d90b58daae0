"""The proof page: one HTML file, which embeds the font if its fsType allows it."""

from base64 import b64encode
from pathlib import Path
from urllib.parse import quote

from fontbench.glyphs.html import load_templates
from fontbench_designer.font.embedding import allows_editable_embedding
from fontbench_designer.font.name_table import NameTableInfo
from fontbench_designer.generation import GeneratedGlyphs
from fontbench_designer.input.coverage import find_uncovered_characters, select_covering_characters
from fontbench_designer.input.user_glyphs import UserGlyphs

# Zhu Ziqing, "Spring", 1933.
SAMPLE_TEXT = (
    "盼望着，盼望着，东风来了，春天的脚步近了。一切都像刚睡醒的样子，欣欣然张开了眼。"
    "山朗润起来了，水涨起来了，太阳的脸红起来了。小草偷偷地从土里钻出来，嫩嫩的，绿绿的。"
)
MIXED_SAMPLE_TEXT = "The quick brown fox jumps over the lazy dog, 0123456789.（「Q&A」：50%！）"
SUGGESTION_COUNT, REFERENCE_SIZE = 20, 128


def render_proof_page(
    font_path: Path,
    font_data: bytes,
    name_info: NameTableInfo,
    user_glyphs: UserGlyphs,
    generated: GeneratedGlyphs,
    unavailable: str,
    font_characters: str,
) -> bytes:
    generated_characters, reference_characters = "".join(generated.outlines), user_glyphs.reference_characters
    has_sample_text = all(character in font_characters for character in SAMPLE_TEXT)
    template = load_templates(Path(__file__).parent).get_template("proof.html")
    return template.render(
        font_url=_get_font_url(font_path, font_data, name_info.fs_type),
        name_info=name_info,
        generated=generated,
        generated_characters=generated_characters,
        unavailable=unavailable,
        skipped=user_glyphs.skipped,
        misnamed=user_glyphs.misnamed,
        user_glyph_count=len(user_glyphs.characters),
        references=list(
            zip(reference_characters, user_glyphs.render_references(REFERENCE_SIZE), strict=True)
        ),
        sample_text=SAMPLE_TEXT if has_sample_text else (generated_characters + reference_characters)[:80],
        mixed_sample_text=MIXED_SAMPLE_TEXT,
        suggestions=select_covering_characters(
            SUGGESTION_COUNT, generated_characters, user_glyphs.characters
        ),
        uncovered=find_uncovered_characters(generated_characters, user_glyphs.characters),
    ).encode()


def _get_font_url(font_path: Path, font_data: bytes, fs_type: int) -> str | None:
    """The page can be edited and copied, so it refers to the file beside it unless `fs_type` allows that."""
    if allows_editable_embedding(fs_type):
        return f"data:font/ttf;base64,{b64encode(font_data).decode()}"
    return None if font_path.suffix.lower() == ".ufo" else quote(font_path.name)
