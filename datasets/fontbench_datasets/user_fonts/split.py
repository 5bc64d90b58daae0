"""Gives each of a user's faces its role. No design is in two splits."""

import logging
from collections import Counter, defaultdict
from collections.abc import Mapping, Sequence

import numpy as np
from numpy.typing import NDArray
from scipy.sparse.csgraph import connected_components

from fontbench.errors import UserError, format_truncated_list, make_unknown_name_error
from fontbench.glyphs.store import Role
from fontbench.protocol.definition import sort_by_hash
from fontbench_datasets import FontsConfig
from fontbench_datasets.user_fonts.discovery import DiscoveredFace

log = logging.getLogger(__name__)
TEST_FRACTION, VALIDATION_FRACTION, MAX_HELD_OUT = 0.15, 0.1, 10


def assign_lineages(faces: Sequence[DiscoveredFace], is_similar: NDArray[np.bool_]) -> dict[str, str]:
    """Faces that are similar, or are styles of one family, share a lineage, named after its first member."""
    family, style = (np.array([getattr(face, name) for face in faces]) for name in ("family", "style"))
    # Editors give every new font one default name, so the name counts only where the styles differ.
    siblings = (family[:, None] == family) & (family != "") & (style[:, None] != style)
    _, groups = connected_components(is_similar | siblings, directed=False)
    lineage_names: dict[int, str] = {}
    for group, face in sorted(zip(groups, faces, strict=True), key=lambda pair: pair[1].name):
        lineage_names.setdefault(group, face.name)
    return {face.name: lineage_names[group] for group, face in zip(groups, faces, strict=True)}


def get_explicit_roles(faces: Sequence[DiscoveredFace], config: FontsConfig) -> dict[str, Role]:
    """Roles from directories and options. As in FSFont's layout, `val` faces are tested if no others are."""
    roles: dict[str, Role] = {face.name: face.role for face in faces if face.role}
    if config.content:
        roles = {name: role for name, role in roles.items() if role != "content"}
    if not config.test and "test" not in roles.values():
        roles |= {name: "test" for name, role in roles.items() if role == "validation"}
    names_by_role: dict[Role, list[str]] = {
        "validation": config.validation,
        "test": config.test,
        "content": [config.content] if config.content else [],
    }
    for role, names in names_by_role.items():
        for name in names:
            matches = [face.name for face in faces if name in (face.name, face.path.name, face.path.stem)]
            if not matches:
                raise make_unknown_name_error("face", name, [face.name for face in faces])
            roles |= dict.fromkeys([name] if name in matches else matches, role)
    if len(content := [name for name, role in roles.items() if role == "content"]) > 1:
        raise UserError(
            f"{format_truncated_list(content)} could each be the content face; name one with data.content="
        )
    return roles


def assign_roles(
    explicit_roles: Mapping[str, Role], lineage: Mapping[str, str], coverage: Mapping[str, int]
) -> dict[str, Role]:
    """A role for every face, except one that the user put in another split than its duplicate."""
    members: dict[str, list[str]] = defaultdict(list)
    for name in sort_by_hash(lineage, "faces"):
        members[lineage[name]].append(name)
    content = next((name for name, role in explicit_roles.items() if role == "content"), None)
    if content is None:
        held_out = {lineage[name] for name, role in explicit_roles.items() if role != "train"}
        content = max(sorted(lineage), key=lambda name: (lineage[name] not in held_out, coverage[name]))
        log.info("Content face: %s, for its coverage. data.content= names another", content)

    splits: dict[str, Role] = {lineage[content]: "train"}
    for split in ("test", "validation", "train"):
        splits = {lineage[name]: role for name, role in explicit_roles.items() if role == split} | splits
    _assign_splits([group for group in members if group not in splits], members, splits, content)

    roles: dict[str, Role] = {content: "content"}
    for name in sorted(lineage.keys() - {content}):
        split = splits[lineage[name]]
        if explicit_roles.get(name, split) == split:
            roles[name] = split
        else:
            duplicates = format_truncated_list(
                (duplicate for duplicate in members[lineage[name]] if duplicate != name), 3
            )
            log.warning(
                "%s is left out of the %s faces: it is the same design as %s",
                name,
                explicit_roles[name],
                duplicates,
            )
    if not {"train", "test"} <= set(roles.values()):
        raise UserError(
            f"these {len(lineage)} faces make {len(members)} distinct designs, too few for a content, "
            "a training and a test face; add fonts, or raise data.similarity if distinct ones count as copies"
        )
    return roles


def _assign_splits(
    unassigned: list[str], members: Mapping[str, list[str]], splits: dict[str, Role], content: str
) -> None:
    """Fills the splits that the user left empty, counting designs. Training keeps the largest families."""
    counts = Counter(split for group, split in splits.items() if members[group] != [content])
    max_group_size = max(2, TEST_FRACTION * sum(map(len, members.values())))
    unassigned.sort(key=lambda group: len(members[group]) > max_group_size)
    target_counts: dict[Role, int] = {
        "test": max(1, round(TEST_FRACTION * len(members))),
        "validation": int(VALIDATION_FRACTION * len(members)),
    }
    for split, size in target_counts.items():
        for _ in range(0 if counts[split] else min(size, MAX_HELD_OUT)):
            if len(unassigned) > (0 if counts["train"] else 1):
                splits[unassigned.pop(0)] = split
    splits |= dict.fromkeys(unassigned, "train")
