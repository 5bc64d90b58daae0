from pathlib import Path

from fontTools.ttLib import TTCollection, TTFont

from fontbench_datasets.user_fonts.discovery import discover_faces
from support.rendering import assert_same_glyphs, render_face
from support.synthetic import CHARACTERS, build_font


def test_slices_form_one_face_and_whole_web_fonts_stay_apart():
    for index in range(3):
        build_font(Path(f"web/sans-{index}-400.woff2"), 0, CHARACTERS[index::3])
    build_font(Path("web/sans-0-400.woff"), 0, CHARACTERS[::3])
    build_font(Path("web/sans-common-400.woff2"), 0, CHARACTERS[:20])
    for design in (1, 2):
        build_font(Path(f"web/whole{design}.woff2"), design, family="Untitled")
    faces = {face.name: face for face in discover_faces(Path("web"))}
    assert list(faces) == ["sans-400", "whole1", "whole2"]
    assert_same_glyphs(render_face(*faces["sans-400"].sources), render_face(build_font(Path("a.ttf"))))


def test_each_member_of_a_collection_and_each_variable_instance_is_a_face():
    collection = TTCollection()
    collection.fonts = [TTFont(build_font(Path(f"{design}.ttf"), design)) for design in (0, 1)]
    build_font(Path("fonts/Sans[wght].ttf"), variable=True)
    collection.save("fonts/pair.ttc")
    faces = {face.name: render_face(*face.sources) for face in discover_faces(Path("fonts"))}
    assert list(faces) == ["Sans[wght] Regular", "Sans[wght] Bold", "pair#0", "pair#1"]
    assert_same_glyphs(faces["pair#1"], render_face(Path("1.ttf")))
    regular, bold = faces["Sans[wght] Regular"]["的"], faces["Sans[wght] Bold"]["的"]
    assert bold.pixels.mean() < regular.pixels.mean() - 10
    assert bold.shape != regular.shape
