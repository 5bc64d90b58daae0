"""The embedding permissions in the OS/2 table's fsType."""

from collections.abc import Iterable
from pathlib import Path

from fontbench.errors import UserError

RESTRICTED, PREVIEW_AND_PRINT, EDITABLE, NO_SUBSETTING, BITMAP_ONLY = 0x2, 0x4, 0x8, 0x100, 0x200


def _get_usage(fs_type: int) -> int:
    """Old fonts may set several usage bits, of which the least restrictive applies."""
    return next((bit for bit in (EDITABLE, PREVIEW_AND_PRINT, RESTRICTED) if fs_type & bit), 0)


def check_modifiable(path: Path, fs_type: int) -> None:
    if _get_usage(fs_type) == RESTRICTED:
        raise UserError(
            f"{path} has a restricted licence (fsType {fs_type}), which forbids modifying or embedding it; "
            "ask its owner for a copy without the restriction"
        )


def combine_fs_types(fs_types: Iterable[int]) -> int:
    """The fsType of a derived font, which keeps every restriction of its sources."""
    usages, flags = set(), 0
    for fs_type in fs_types:
        usages.add(_get_usage(fs_type))
        flags |= fs_type & (NO_SUBSETTING | BITMAP_ONLY)
    return min(usages - {0}, default=0) | flags


def allows_editable_embedding(fs_type: int) -> bool:
    return _get_usage(fs_type) in (0, EDITABLE) and not fs_type & BITMAP_ONLY
