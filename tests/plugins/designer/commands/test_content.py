from pathlib import Path

import numpy as np
import pytest
import reportlab
from fontTools.ttLib import TTCollection, TTFont

from fontbench.glyphs.ocr import OcrModel
from support.font_checks import render_text, shape_text
from support.synthetic import build_font

pytestmark = pytest.mark.usefixtures("skip_fine_tuning")
BAR = [(100, 350, 900, 420)]


def measure_height(path, character):
    ((box, _),) = shape_text(path, character)
    return box[3] - box[1]


def test_content_overrides_the_built_in_forms_unless_they_are_preferred(generate):
    content = build_font(Path("content.ttf"), glyphs=dict.fromkeys("国謝7Я。", BAR))
    generate("out=content-first.ttf", "text=国謝7Я", f"content={content}")
    generate("out=built-in-first.ttf", "text=国謝7Я", f"content={content}", "prefer=built-in")
    assert all(measure_height("content-first.ttf", character) < 200 for character in "国謝7Я。")
    assert all(measure_height("built-in-first.ttf", character) < 200 for character in "謝Я")
    assert all(measure_height("built-in-first.ttf", character) > 200 for character in "国7。")


def test_digits_from_a_content_font_keep_their_forms(generate):
    generate("out=a.ttf", "text=2027", f"content={Path(reportlab.__file__).parent / 'fonts' / 'Vera.ttf'}")
    assert OcrModel().read(np.stack([render_text("a.ttf", "2027")]))[0][0] == "2027"
    assert all(abs(box[1]) < 25 for box, _ in shape_text("a.ttf", "2027"))


def test_content_names_a_face_of_a_collection(cli, generate, references_directory):
    collection = TTCollection()
    collection.fonts = [TTFont(build_font(Path(f"{index}.ttf"), index, "Я")) for index in range(2)]
    collection.save("both.ttc")
    options = "out=a.ttf", "text=Я", "replace=true"
    for selector in ("1", "design 1"):
        assert "from: Design 1 (" in generate(*options, f"content=both.ttc#{selector}").out
    assert "using its first face, Design 0" in generate(*options, "content=both.ttc").err
    error = cli.run_expecting_error(
        "generate", f"references={references_directory}", *options, "content=both.ttc#2"
    )
    assert "#0 (Design 0), #1 (Design 1)" in error


def test_a_character_list_is_read_in_its_encoding(generate):
    Path("list.txt").write_text("谢谢", encoding="gbk")
    generate("out=a.ttf", "chars=list.txt", "encoding=gbk")
    assert ord("谢") in TTFont("a.ttf").getBestCmap()
