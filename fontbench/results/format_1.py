"""What results of format 1 did not record about the built-in models of their time."""

from collections.abc import Iterable

# The option that set a model's tuning steps, and its default.
_TUNING_STEPS = {
    "redraw": ("tuning_steps", 200),
    "cffont": ("refinement_steps", 10),
    "agisnet": ("finetune_steps", 0),
}
_UNTUNED_MODELS = ("fsfont", "funit", "dgfont", "mxfont", "lffont", "fgtr", "blank", "content", "nearest")


def infer_test_time_tuning(model: str, changes: Iterable[str]) -> bool | None:
    """None for a third-party plugin."""
    if model not in _TUNING_STEPS:
        return False if model in _UNTUNED_MODELS else None
    option, default = _TUNING_STEPS[model]
    options = dict(change.partition("=")[::2] for change in changes)
    return options.get(f"model.{option}", str(default)) != "0"
