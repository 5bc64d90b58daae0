"""The owner's two secrets: one for the address, and one for the cookie that replaces it."""

import hmac
import os
import secrets
from dataclasses import dataclass
from pathlib import Path
from tempfile import mkstemp

from platformdirs import user_state_path

SECRET_PARAMETER = "owner"
KEY_BYTES = 32


@dataclass(frozen=True)
class Credentials:
    url_secret: str  # new at each start
    cookie_secret: str  # outlives a restart, so that open tabs reconnect


def create_credentials(results_directory: Path, *, is_shared: bool) -> Credentials:
    """A cookie is valid for one `results_directory` and one value of `is_shared`."""
    scope = os.fsencode(f"{is_shared} {results_directory}")
    return Credentials(secrets.token_urlsafe(18), hmac.digest(_load_key(), scope, "sha256").hex())


def _load_key() -> bytes:
    """The key is outside the results directory, which users pass on."""
    path, new_key = user_state_path("fontbench") / "cookie.key", secrets.token_bytes(KEY_BYTES)
    try:
        if path.is_file() and len(stored_key := path.read_bytes()) == KEY_BYTES:
            return stored_key
        path.parent.mkdir(parents=True, exist_ok=True)
        descriptor, partial_path = mkstemp(dir=path.parent)  # readable only by this user
        with os.fdopen(descriptor, "wb") as file:
            file.write(new_key)
        Path(partial_path).replace(path)
    except OSError:
        pass  # with a read-only home directory, cookies last until the server stops
    return new_key
