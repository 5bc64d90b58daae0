"""The licence notice that accompanies a face's subsets in a pack."""

from io import BytesIO
from pathlib import Path

from fontTools.ttLib import TTFont

from fontbench.files import read_text
from fontbench_datasets.corpus.manifest import CorpusFace

NAME_LABELS = {0: "Copyright", 13: "Licence description", 14: "Licence URL"}
# Fonts on GitHub come without a licence file, and Debian's notices only cite the common licences.
LICENCE_FILES = {path.stem: path for path in sorted(Path(__file__).with_name("licences").glob("*.txt"))}


def format_notice(face: CorpusFace, font: bytes, package_notice: str) -> str:
    archive, tables = face.archive, TTFont(BytesIO(font), lazy=True)
    lines = [
        f"Face: {face.name}",
        f"Licence: {face.licence}",
        f"Source: {archive.registry} {archive.package} {archive.version}, {face.member or archive.file_name}",
        "Changes: subset to the benchmark's characters by `fontbench data pack`. Outlines are unchanged.",
    ]
    for name_id, label in NAME_LABELS.items():
        if "name" in tables and (value := tables["name"].getDebugName(name_id)):
            lines.append(f"{label}: {value}")
    licence_texts = [read_text(path) for name, path in LICENCE_FILES.items() if face.licence.startswith(name)]
    return "\n\n".join(filter(None, ["\n".join(lines), package_notice, *licence_texts]))
