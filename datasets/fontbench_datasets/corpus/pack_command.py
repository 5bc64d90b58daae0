"""`fontbench data pack`: writes a corpus's font subsets and licences into one file."""

import lzma
import tarfile
import zipfile
from collections.abc import Sequence
from dataclasses import dataclass, field
from functools import partial
from io import BytesIO
from pathlib import Path
from tempfile import TemporaryDirectory

import msgspec

from fontbench.config.compose import compose_config
from fontbench.config.overrides import parse_overrides
from fontbench.errors import UserError
from fontbench.files import open_atomic
from fontbench.output_paths import check_overwrite
from fontbench_datasets.corpus.manifest import FACE_TABLES, Corpus, load_corpus
from fontbench_datasets.corpus.notices import format_notice
from fontbench_datasets.corpus.packs import INDEX_FILE, LICENCE_DIRECTORY, SUBSET_SUFFIX, PackIndex
from fontbench_datasets.corpus.sources import ArchiveSource, PackSource, fetch_sources, open_subsets
from fontbench_datasets.faces import run_in_parallel

XZ_PRESET = 1


@dataclass
class PackSourceConfig:
    mirror: list[str] = field(default_factory=list)


@dataclass
class PackConfig:
    data: PackSourceConfig = field(default_factory=PackSourceConfig)
    out: Path | None = None
    replace: bool = False


def pack_corpus(arguments: Sequence[str]) -> None:
    overrides = parse_overrides(arguments)
    name = overrides.pop("data", None)
    config = compose_config(PackConfig, overrides)
    if name not in FACE_TABLES:
        raise UserError(f"data= must name the corpus to pack: {', '.join(FACE_TABLES)}")
    if config.out is None:
        raise UserError(f"out= must name the output file, as in out={name}.zip")
    check_overwrite(config.out, config.replace)
    corpus = load_corpus(name)
    write_pack(corpus, config.out, config.data.mirror)
    print(f"Pack: {config.out} ({len(corpus.faces)} faces, {config.out.stat().st_size / 1e6:.0f} MB)")
    print(f"Use it with: fontbench data prepare data={name} data.mirror={config.out.name}")


def write_pack(corpus: Corpus, path: Path, mirrors: Sequence[str]) -> None:
    # The file is opened first, so that an unwritable `path` fails before the downloads.
    with open_atomic(path) as file, zipfile.ZipFile(file, "w") as pack:
        members = {INDEX_FILE: msgspec.json.encode(PackIndex(data=corpus.name))}
        sources = fetch_sources(corpus.faces, mirrors)
        jobs = [partial(_pack_source, source, corpus.characters) for source in sources]
        for source_members in run_in_parallel("Subsetting", jobs):
            members |= source_members
        for name, data in sorted(members.items()):
            info = zipfile.ZipInfo(name)  # with a fixed date, so equal inputs give equal bytes
            info.external_attr = 0o644 << 16
            pack.writestr(info, data)


def _pack_source(source: ArchiveSource | PackSource, characters: str) -> dict[str, bytes]:
    members = {}
    for extracted in source.extract_faces(characters):
        face, fonts = extracted.face, extracted.renderer.build_subsets()
        with TemporaryDirectory() as directory:
            open_subsets(face, fonts, characters, Path(directory), "after subsetting")
        members[face.name + SUBSET_SUFFIX] = _compress_fonts(face.name, fonts)
        members[f"{LICENCE_DIRECTORY}/{face.name}.txt"] = (
            extracted.licence_text
            if isinstance(source, PackSource) and extracted.licence_text
            else format_notice(face, fonts[0], extracted.licence_text)
        ).encode()
    return members


def _compress_fonts(face_name: str, fonts: Sequence[bytes]) -> bytes:
    with tarfile.open(fileobj=(buffer := BytesIO()), mode="w") as tar:
        for index, data in enumerate(fonts):
            info = tarfile.TarInfo(f"{face_name}/{index:03}.ttf")
            info.size = len(data)
            tar.addfile(info, BytesIO(data))
    return lzma.compress(buffer.getvalue(), preset=XZ_PRESET)
