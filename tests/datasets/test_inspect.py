import json
from pathlib import Path

from support.rendering import render_face
from support.synthetic import NOTDEF, build_font, make_bars


def test_blank_notdef_and_missing_glyphs_are_dropped_and_counted(cli):
    faulty = {"永": [], "和": NOTDEF, "回": [(50, -50, 950, 850)], "困": make_bars("的", 0)}
    build_font(Path("My Font (1).ttf"), glyphs=faulty)
    assert render_face(Path("My Font (1).ttf"), characters="的永和龘").keys() == {"的"}
    report = json.loads(cli("data", "inspect", "font=My Font (1).ttf", "format=json").out)
    assert (report["usable"], report["blank"], report["missing"]) == (61, 1, 3755 - 62)
    reasons = {suspect["character"]: suspect["reason"] for suspect in report["suspect"]}
    assert (reasons["回"], reasons["困"]) == ("filled solid", "the same outline as 的")
    assert "blank    1     永" in cli("data", "inspect", "font=My Font (1).ttf", "chars=永和").out
