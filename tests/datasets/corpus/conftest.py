import hashlib
import io
import tarfile
import threading
from functools import partial
from http.server import SimpleHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path

import pytest

from fontbench_datasets.corpus.archives import Archive
from fontbench_datasets.corpus.manifest import CorpusFace
from support.synthetic import CHARACTERS, build_font


def build_tar(files, mode):
    with tarfile.open(fileobj=(buffer := io.BytesIO()), mode=mode) as archive:
        for name, path in files.items():
            archive.add(path, name)
    return buffer.getvalue()


def build_deb(files):
    members = {"debian-binary": b"2.0\n", "control.tar.xz": b"odd", "data.tar.xz": build_tar(files, "w:xz")}
    packed = (
        f"{name:48}{len(data):<10}`\n".encode() + data + b"\n" * (len(data) % 2)
        for name, data in members.items()
    )
    return b"!<arch>\n" + b"".join(packed)


@pytest.fixture
def corpus(tmp_path, monkeypatch):
    """Two archives on a mirror: a Debian package with two faces, and an npm package with a sliced one."""
    monkeypatch.setenv("FONTBENCH_CACHE", str(tmp_path / "cache"))

    def publish(registry, package, path, data):
        (file := Path("mirror", path)).parent.mkdir(parents=True)
        file.write_bytes(data)
        return Archive(registry, package, "1:2", path, hashlib.sha256(data).hexdigest(), len(data))

    fonts = {f"./usr/{design}.ttf": build_font(Path(f"{design}.ttf"), design) for design in (0, 1)}
    Path("copyright").write_text("Copyright of fonts-a")
    fonts["./usr/share/doc/fonts-a/copyright"] = Path("copyright")
    slices = {
        f"package/s-{index}.woff2": build_font(Path(f"{index}.woff2"), 2, CHARACTERS[index::2])
        for index in (0, 1)
    }
    debian = publish("debian", "fonts-a", "pool/fonts-a_2+b_all.deb", build_deb(fonts))
    npm = publish("npm", "@scope/b", "@scope/b/-/b-2.tgz", build_tar(slices, "w:gz"))
    return [
        CorpusFace("a", "content", "a", "", "", False, "", "usr/0.ttf", 0, debian),
        CorpusFace("b", "train", "b", "", "OFL-1.1", False, "", "usr/1.ttf", 0, debian),
        CorpusFace("c", "test", "c", "", "", False, "的", "package/s-[0-9]*.woff2", 0, npm),
    ]


@pytest.fixture
def mirror_url():
    """Serves the directory `mirror`."""
    server = ThreadingHTTPServer(("127.0.0.1", 0), partial(SimpleHTTPRequestHandler, directory="mirror"))
    threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
    yield f"http://127.0.0.1:{server.server_port}"
    server.shutdown()
    server.server_close()
