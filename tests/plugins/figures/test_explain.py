import xml.etree.ElementTree as ET
from pathlib import Path


def test_explain_writes_every_figure_and_overwrites_only_on_request(cli, get_run_directory, text):
    options = f"run={get_run_directory('full')}", f"beside={get_run_directory('no sam')}", f"text={text}한"
    assert "no content glyph for 한" in cli("explain", *options).err
    assert len(list(Path("explained").iterdir())) == 5
    names = [node.text for node in ET.parse("explained/components.svg").iterfind(".//{*}text")]
    assert set(text) <= set(names)
    assert "replace=true" in cli.run_expecting_error("explain", *options)


def test_explain_generates_a_character_outside_the_data_set(cli, get_run_directory, text):
    stderr = cli("explain", f"run={get_run_directory('full')}", f"text={text}愫", "show=outputs").err
    assert "no ground truth for 愫, so" in stderr


def test_explain_writes_nothing_for_invalid_options(cli, get_run_directory, text):
    run = f"run={get_run_directory('no sam')}"
    assert "has no attention" in cli.run_expecting_error("explain", run, f"text={text}", "show=attention")
    assert "unknown font" in cli.run_expecting_error("explain", run, f"text={text}", "font=nope")
    assert "no content glyph" in cli.run_expecting_error("explain", run, "text=한")
    assert not Path("explained").exists()
