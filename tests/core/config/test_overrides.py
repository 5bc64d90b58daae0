from pathlib import Path

import pytest
from hypothesis import given
from hypothesis import strategies as st

from fontbench.commands.report import ReportConfig
from fontbench.config.compose import compose_config
from fontbench.config.overrides import parse_overrides
from fontbench.config.schema import Settings


@pytest.mark.parametrize(
    "text",
    [
        "永和",
        "字体/My Font (1).ttf",
        "Sans[wght].ttf",
        "a=b",
        "4E00",
        "5E38",
        "${oc.env:HOME}",
        "it's",
        "a,b",
        "\\${x}\\",
    ],
)
def test_values_need_no_inner_quotes(text):
    settings = compose_config(
        Settings, parse_overrides(["data=fonts", f"data.chars={text}", f"results={text}"])
    )
    assert settings.data.chars == text
    assert settings.results == Path.cwd() / text


@given(st.text("a永 \\${}'\"[],=:#?.-1", min_size=1, max_size=10).filter(lambda text: text != "???"))
def test_any_text_arrives_unchanged(text):
    assert compose_config(ReportConfig, {"format": text}).format == text


def test_list_items_are_not_interpolated():
    assert compose_config(Settings, {"data": "fonts", "data.test": "[a,${b}]"}).data.test == ["a", "${b}"]
