"""Data sets: the starter pack, the open corpora, a user's fonts and a copied store."""

from dataclasses import dataclass, field
from pathlib import Path

from fontbench.plugins import CommandEntry, DataConfig, DatasetEntry, hookimpl
from fontbench_datasets.characters import make_list_paths_absolute


@dataclass
class CorpusConfig(DataConfig):
    # Packs, or URLs and directories of archives. They are machine-specific, so no run stores them.
    mirror: list[str] = field(default_factory=list, metadata={"stored": False})


@dataclass
class FontsConfig(DataConfig):
    path: Path | None = None
    chars: str | None = None
    unseen: str | None = None
    encoding: str | None = None  # of the files in `chars` and `unseen`
    content: str | None = None
    test: list[str] = field(default_factory=list)
    validation: list[str] = field(default_factory=list)
    ids: Path | None = None
    similarity: float | None = None  # None: by the script
    paper: str | None = None

    def __post_init__(self) -> None:
        """Makes absolute the options that name a file, so that a stored run opens from any directory."""
        for name in ("chars", "unseen"):
            if value := getattr(self, name):
                setattr(self, name, make_list_paths_absolute(value))
        if self.content and self.path and (content_path := Path(self.content).expanduser()).exists():
            # A bare name means the face of that name below data.path, if there is one.
            names = (name for path in self.path.expanduser().rglob("*") for name in (path.name, path.stem))
            if self.content not in names:
                self.content = str(content_path.absolute())


@dataclass
class StoreConfig(DataConfig):
    path: Path | None = None


@hookimpl
def fontbench_datasets() -> list[DatasetEntry]:
    return [
        DatasetEntry(
            name="starter",
            summary="the pack inside the package: open faces at 64 px",
            target="fontbench_datasets.starter.unpack:unpack_starter",
        ),
        DatasetEntry(
            name="corner",
            summary="a few faces of the starter pack, for tests",
            target="fontbench_datasets.starter.unpack:unpack_corner",
        ),
        DatasetEntry(
            name="open",
            summary="the open corpus: 62 faces x 3,396 characters at 128 px, a 758 MB download",
            target="fontbench_datasets.corpus.prepare:prepare_open",
            config=CorpusConfig,
        ),
        DatasetEntry(
            name="open_v2",
            summary="the larger open corpus: 105 faces x the same characters, a 1.3 GB download",
            target="fontbench_datasets.corpus.prepare:prepare_open_v2",
            config=CorpusConfig,
        ),
        DatasetEntry(
            name="hangul",
            summary="69 open faces x the 2,350 common Hangul syllables at 128 px, a 351 MB download",
            target="fontbench_datasets.corpus.prepare:prepare_hangul",
            config=CorpusConfig,
        ),
        DatasetEntry(
            name="fonts",
            summary="your own font files or image directories, in data.path",
            target="fontbench_datasets.user_fonts.prepare:prepare_user_fonts",
            config=FontsConfig,
        ),
        DatasetEntry(
            name="store",
            summary="a store prepared elsewhere and copied to data.path",
            target="fontbench_datasets.copied_store:open_copied_store",
            config=StoreConfig,
        ),
    ]


@hookimpl
def fontbench_commands() -> list[CommandEntry]:
    return [
        CommandEntry(
            name="data inspect",
            usage="font=PATH [chars=gb2312-1] [encoding=gbk] [format=table|json]",
            summary="count a font's usable, blank and missing glyphs, and list suspect ones",
            target="fontbench_datasets.inspect:inspect_font",
        ),
        CommandEntry(
            name="data pack",
            usage="data=open|open_v2|hangul out=FILE [data.mirror=FILE|URL|DIR] [replace=true]",
            summary="write a corpus's font subsets and licences into one file, for data.mirror=",
            target="fontbench_datasets.corpus.pack_command:pack_corpus",
        ),
    ]
