"""The presets' names, read without Hydra so that listing them is fast."""

from pathlib import Path

DEFAULT_PRESET = "quick"
UNRANKED_PRESET = "smoke"


def read_presets() -> dict[str, str]:
    """Each preset with its summary, which is the second line of its file."""
    paths = sorted(Path(__file__).with_name("preset").glob("*.yaml"))
    return {path.stem: path.read_text(encoding="utf-8").splitlines()[1].removeprefix("# ") for path in paths}
