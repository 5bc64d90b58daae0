"""A run's identity: its protocol, the options that affect training, and the code that runs."""

from collections.abc import Iterable
from dataclasses import asdict, replace

from fontbench.config.compose import TRAINING_KEY_PREFIXES
from fontbench.config.generation import list_generation_keys
from fontbench.config.neutral import get_neutral_options
from fontbench.config.overrides import flatten
from fontbench.config.schema import Settings
from fontbench.files import compute_digest
from fontbench.plugins import GeneratorEntry
from fontbench.plugins.registry import get_registry
from fontbench.plugins.revisions import compute_code_digest, find_undeclared_sources
from fontbench.plugins.source import compute_package_digest
from fontbench.protocol.definition import Protocol

_CODE_PREFIX = "code="


def compute_code_labels(entry: GeneratorEntry) -> list[str]:
    """The items of `changes` that identify the installed source: none if it is the declared revision's."""
    return [_CODE_PREFIX + digest] if (digest := compute_code_digest(entry)) else []


def add_code_label(settings: Settings) -> Settings:
    entry = get_registry().generators[settings.model_name]
    return replace(settings, changes=[*settings.changes, *compute_code_labels(entry)])


def find_code_mismatch(settings: Settings) -> str | None:
    """The name of the installed source, if it is not the source that a stored run was trained with."""
    entry = get_registry().generators[settings.model_name]
    stored_digest, digest = _get_code_digest(settings.changes), compute_code_digest(entry)
    if stored_digest == digest or (stored_digest and _matches_package_digest(entry, stored_digest)):
        return None
    return digest or "release"


def _get_code_digest(changes: Iterable[str]) -> str:
    return next((item.removeprefix(_CODE_PREFIX) for item in changes if item.startswith(_CODE_PREFIX)), "")


def _matches_package_digest(entry: GeneratorEntry, digest: str) -> bool:
    is_core_edited = any(name.startswith("fontbench.") for name in find_undeclared_sources(entry))
    return not is_core_edited and digest == compute_package_digest(entry.module)


def format_run_name(settings: Settings, protocol: Protocol) -> str:
    """`settings` have their code label. An option at its neutral value does not enter the hash."""
    neutral = get_neutral_options(settings)
    neutral |= {"recipe.revision": 1, "model_revision": 1}
    generation_keys = list_generation_keys(get_registry().generators[settings.model_name])
    options = {
        key: str(value)
        for key, value in flatten(asdict(settings)).items()
        if key.startswith((*TRAINING_KEY_PREFIXES, "model_revision"))
        and key not in generation_keys
        and not (key in neutral and value == neutral[key])
    }
    options |= {"init": settings.init_digest} if settings.init_digest else {}
    digest = compute_digest(options, protocol.id, *settings.changes)[:8]
    return f"{settings.model_name}-{settings.preset}-seed{settings.seed}-{digest}"
