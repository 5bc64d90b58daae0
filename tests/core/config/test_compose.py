import pytest

from fontbench.config.compose import DERIVED_KEYS, compose_config
from fontbench.config.overrides import parse_overrides
from fontbench.config.schema import Settings
from fontbench.errors import UserError


def compose_settings(*arguments):
    return compose_config(Settings, parse_overrides(arguments))


def test_presets_choose_data_recipe_and_width():
    quick, standard, paper = (
        compose_settings("model=fsfont", f"preset={name}") for name in ("quick", "standard", "paper")
    )
    assert (quick.data_name, quick.recipe.name, quick.model.width) == ("starter", "short", 16)
    assert (standard.data_name, standard.recipe.name, standard.model.width) == ("open_v2", "short", 32)
    assert (paper.data.size, paper.recipe.name, paper.trainer.images) == (128, "published", None)


def test_only_real_changes_label_a_run():
    assert compose_settings("model=fsfont", "model.width=16", "seed=3", "trainer.device=cpu").changes == []
    changed = compose_settings("model=fsfont", "model.width=32", "trainer.images=5")
    assert changed.changes == ["model.width=32", "trainer.images=5"]
    assert changed.model.heads == 4


@pytest.mark.parametrize("key", ["zzz", "recipe.zzz", "trainer.zzz", "zzz.zzz"])
def test_an_unknown_option_lists_no_derived_key(key):
    with pytest.raises(UserError, match="choose from") as error:
        compose_settings("model=fsfont", f"{key}=1")
    listed_keys = str(error.value).partition("choose from: ")[2].split(", ")
    assert not {*DERIVED_KEYS, "defaults"} & set(listed_keys)


@pytest.mark.parametrize("key", DERIVED_KEYS)
def test_a_derived_key_cannot_be_set(key):
    with pytest.raises(UserError, match="cannot be set"):
        compose_settings("model=fsfont", f"{key}=2")
