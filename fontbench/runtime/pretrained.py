"""Pretrained weights, each pinned to one file by its checksum. A missing file is an error."""

import errno
import logging
import os
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from functools import cache
from pathlib import Path

from safetensors import safe_open
from torch import Tensor

from fontbench.errors import UserError, get_first_line, is_out_of_memory
from fontbench.files import CACHE_VARIABLE, cache_folder, compute_file_digest

FILE = "model.safetensors"
STORAGE_ERRNOS = (errno.ENOSPC, errno.EDQUOT, errno.EROFS, errno.EACCES)


@dataclass(frozen=True)
class Pretrained:
    repository: str  # on Hugging Face
    revision: str
    sha256: str
    megabytes: int

    def __str__(self) -> str:
        return f"{self.repository} sha256:{self.sha256[:12]}"

    def load_tensors(self, prefix: str = "") -> dict[str, Tensor]:
        with safe_open(_fetch_weights(self), "pt") as file:
            names = [name for name in file.keys() if name.startswith(prefix)]  # noqa: SIM118
            return {name.removeprefix(prefix): file.get_tensor(name) for name in names}


VGG16 = Pretrained(
    "timm/vgg16.tv_in1k",
    "b8d8aa2dd860af9233c8c67385a8097fd6c35d3f",
    "57b026918159a6bf9faf8405c3a551903768e7138989d9c6224a14227203fad8",
    553,
)
INCEPTION_V3 = Pretrained(
    "timm/inception_v3.tv_in1k",
    "393d84cc85c467d8fbc0dc81a65c04e87a32572c",
    "9c452c63a67fd03a38a78c401ba12d4be0e926df63c93403de3a29f6df20fefb",
    96,
)
DINOV2_SMALL = Pretrained(
    "facebook/dinov2-small",
    "ed25f3a31f01632728cabb09d1542f84ab7b0056",
    "ae1e99fcefd534ed978cdeb8326f08030c96e28b7a81ffcbc98a857c84d14be1",
    88,
)


@contextmanager
def translate_download_errors(description: str, alternative: str) -> Iterator[None]:
    """Reports a failed download in one line. `alternative` is the remedy that needs no network."""
    try:
        yield
    except Exception as error:  # a download client raises the errors of whichever HTTP library it uses
        if is_out_of_memory(error) or (isinstance(error, OSError) and error.errno in STORAGE_ERRNOS):
            raise  # a network connection would not help
        cause = get_first_line(error).partition(". ")[0]
        raise UserError(
            f"cannot download {description}: {cause}; connect and run again, or {alternative}"
        ) from error


@cache
def _fetch_weights(weights: Pretrained) -> Path:
    from huggingface_hub import constants, hf_hub_download, try_to_load_from_cache

    # By default, share Hugging Face's cache with the user's other programs.
    cache_directory = cache_folder() / "weights" if os.environ.get(CACHE_VARIABLE) else constants.HF_HUB_CACHE
    file_name = try_to_load_from_cache(weights.repository, FILE, cache_directory, weights.revision)
    if not isinstance(file_name, str):
        logging.getLogger("huggingface_hub").setLevel(logging.ERROR)  # it logs every retry
        with translate_download_errors(
            f"{weights.repository} ({weights.megabytes} MB) from huggingface.co",
            f"copy {cache_directory} from a machine that has run this command",
        ):
            file_name = hf_hub_download(
                weights.repository, FILE, revision=weights.revision, cache_dir=cache_directory
            )
    path = Path(file_name).resolve()
    if compute_file_digest(path) != weights.sha256:
        raise UserError(f"{path} is not the expected {weights}; delete it and run again")
    return path
