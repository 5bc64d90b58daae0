"""Downloads the corpus's archives, verifies them and reads their members."""

import shutil
import subprocess
import sys
import tarfile
from collections.abc import Iterator, Sequence
from fnmatch import fnmatchcase
from http.client import HTTPException
from pathlib import Path, PurePosixPath
from tempfile import TemporaryDirectory
from typing import BinaryIO, Literal
from urllib.parse import quote
from urllib.request import urlopen

import msgspec

from fontbench.errors import UserError, get_first_line
from fontbench.files import cache_folder, compute_file_digest, lock_directory
from fontbench.runtime.processes import interrupt_on_sigterm

TIMEOUT_SECONDS = 60
GITHUB_URL = "https://raw.githubusercontent.com"
_MIRROR_HINT = "name a pack, a mirror or a directory that holds the archives with data.mirror="


class Archive(msgspec.Struct, frozen=True):
    registry: Literal["debian", "npm", "pypi", "github"]
    package: str
    version: str  # on GitHub, the commit
    path: str  # below a mirror's root
    sha256: str
    bytes: int

    @property
    def file_name(self) -> str:
        return PurePosixPath(self.path).name

    @property
    def client_command(self) -> list[str]:
        return {
            "debian": ["apt-get", "download", f"{self.package}={self.version}"],
            "npm": ["npm", "pack", "--silent", f"{self.package}@{self.version}"],
            "pypi": [sys.executable, "-m", "pip", "download", "--no-deps", f"{self.package}=={self.version}"],
        }[self.registry]

    @property
    def local_file_names(self) -> list[str]:
        """As a mirror lays it out, and as a browser, apt-get and npm each save it."""
        apt_name = f"{self.package}_{self.version.replace(':', '%3a')}_all.deb"
        npm_name = f"{self.package.lstrip('@').replace('/', '-')}-{self.version}.tgz"
        return [self.path, self.file_name, apt_name, npm_name]


def get_local_mirrors(mirrors: Sequence[str]) -> list[Path]:
    return [Path(mirror).expanduser() for mirror in mirrors if not _is_url(mirror)]


def _is_url(mirror: str) -> bool:
    return mirror.startswith(("http://", "https://"))


def fetch_archive(archive: Archive, mirrors: Sequence[str], *, use_clients: bool = False) -> Path:
    """A verified copy of the archive: in one of the user's directories, or else in the cache.

    apt and npm run only if `mirrors` is empty or `use_clients` is set.
    """
    for directory in get_local_mirrors(mirrors):
        for name in archive.local_file_names:
            if (directory / name).is_file():
                return _verify_checksum(archive, directory / name, str(directory / name))

    cached_path = cache_folder() / "downloads" / archive.file_name
    with lock_directory(cached_path.parent, wait=True):
        if cached_path.is_file() and compute_file_digest(cached_path) == archive.sha256:
            return cached_path
        for path in get_local_mirrors(mirrors):
            if not path.exists():
                raise UserError(f"data.mirror={path} does not exist; {_MIRROR_HINT}")
        with TemporaryDirectory(dir=cached_path.parent) as download_directory:
            if archive.registry != "github" and (use_clients or not mirrors):
                downloaded, origin = _download_with_client(archive, Path(download_directory))
            else:
                downloaded, origin = _download_over_http(archive, mirrors, Path(download_directory))
            return _verify_checksum(archive, downloaded, origin).replace(cached_path)


def _verify_checksum(archive: Archive, path: Path, origin: str) -> Path:
    if (digest := compute_file_digest(path)) != archive.sha256:
        raise UserError(
            f"checksum mismatch: {origin} has sha256 {digest[:12]}…, not {archive.sha256[:12]}…; "
            f"get {archive.file_name} again, from another source if this repeats"
        )
    return path


def _download_with_client(archive: Archive, download_directory: Path) -> tuple[Path, str]:
    program, *arguments = archive.client_command
    if (executable := shutil.which(program)) is None:
        raise UserError(f"{archive.file_name} needs {program}, which is not installed; {_MIRROR_HINT}")
    with interrupt_on_sigterm():
        process = subprocess.run(
            [executable, *arguments], cwd=download_directory, capture_output=True, text=True, errors="replace"
        )
    downloaded = next(download_directory.iterdir(), None)
    if process.returncode or downloaded is None:
        cause = process.stderr.strip().rpartition("\n")[2] or f"exit status {process.returncode}"
        update_hint = "run `apt-get update` on Debian 12, or " if archive.registry == "debian" else ""
        raise UserError(f"{program} could not get {archive.file_name} ({cause}); {update_hint}{_MIRROR_HINT}")
    return downloaded, f"{archive.file_name} from {program}"


def _download_over_http(
    archive: Archive, mirrors: Sequence[str], download_directory: Path
) -> tuple[Path, str]:
    is_on_github = archive.registry == "github"
    cause, downloaded = "no such file", download_directory / archive.file_name
    for base_url in [*filter(_is_url, mirrors), *[GITHUB_URL] * is_on_github]:
        url = f"{base_url.rstrip('/')}/{quote(archive.path, safe='/@')}"
        try:
            with urlopen(url, timeout=TIMEOUT_SECONDS) as response:
                data = response.read(archive.bytes + 1)  # one extra byte is enough to fail the checksum
        except (OSError, HTTPException, ValueError) as error:
            cause = get_first_line(error)
        else:
            downloaded.write_bytes(data)
            return downloaded, url
    if is_on_github:
        raise UserError(f"could not get {archive.file_name} from GitHub ({cause}); {_MIRROR_HINT}")
    raise UserError(f"data.mirror lacks {archive.path} ({cause}); add a mirror or directory that has it")


def read_members(archive_file: Path, patterns: Sequence[str]) -> Iterator[tuple[str, bytes]]:
    """The files whose paths match a pattern, from a Debian package or a compressed tar."""
    with archive_file.open("rb") as file:
        if archive_file.suffix == ".deb":
            _seek_debian_data(file)
        with tarfile.open(fileobj=file, mode="r|*", bufsize=2**16) as tar:
            for member in tar:
                name = member.name.removeprefix("./")
                is_requested = member.isfile() and any(fnmatchcase(name, pattern) for pattern in patterns)
                if is_requested and (content := tar.extractfile(member)):
                    yield name, content.read()


def _seek_debian_data(file: BinaryIO) -> None:
    # ar(5): an 8-byte signature, then members behind 60-byte headers, each padded to an even length.
    file.seek(8)
    while not (header := file.read(60)).startswith(b"data.tar"):
        length = int(header[48:58])
        file.seek(length + length % 2, 1)
