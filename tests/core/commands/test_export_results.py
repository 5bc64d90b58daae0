import io
import re
from pathlib import Path
from zipfile import ZipFile, is_zipfile

import numpy as np
from PIL import Image


def decode_contents(path):
    """The file's bytes, its members' if it is an archive, and the pixels of every PNG inside it."""
    yield (data := path.read_bytes())
    if is_zipfile(path):
        with ZipFile(path) as archive:
            yield from map(archive.read, archive.namelist())
    for match in re.finditer(b"\x89PNG", data):
        try:
            yield Image.open(io.BytesIO(data[match.start() :])).convert("L").tobytes()
        except OSError, SyntaxError:  # split across the pages of a database
            continue


def find_files_with_real_glyphs(directory, store):
    """A glyph is found by its rows, so that one inside a larger image is found too."""
    glyphs = np.concatenate([face.read(face.characters) for face in store.faces.values()])
    glyph_rows = [{row.tobytes() for row in glyph} for glyph in glyphs]
    return {
        path.relative_to(directory).as_posix()
        for path in directory.rglob("*")
        if path.is_file()
        and any(all(row in data for row in rows) for data in decode_contents(path) for rows in glyph_rows)
    }


def test_the_export_holds_no_real_glyph_and_gives_the_same_report(cli, smoke_options, store):
    cli("run", "model=fsfont", "model.width=1", *smoke_options, "scored=12")
    cli("study", "create", "models=fsfont,nearest", "style=2", "accuracy=0")
    leaks = " ".join(find_files_with_real_glyphs(Path("runs"), store))
    for pattern in ("sheet.png", "tensorboard", r"nearest-\w+/glyphs.npz", "originals.npz", "sqlite"):
        assert re.search(pattern, leaks)

    cli("results", "export", "out=shared")
    assert not find_files_with_real_glyphs(Path("shared"), store)
    assert {path.name for path in Path("shared").rglob("*") if path.is_file()} == {
        "result.json",
        "scores.csv",
    }
    for options in (["format=csv"], ["format=csv", "by=complexity"]):
        assert cli("report", "results=shared", *options).out == cli("report", *options).out
    assert "not an empty directory" in cli.run_expecting_error("results", "export", "out=shared")
