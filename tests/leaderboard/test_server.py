import json
import socket
import subprocess
import sys
from pathlib import Path

import pytest
from playwright.sync_api import expect

from fontbench_leaderboard.study.store import StudyStore
from support.app_server import AppServer, fetch_status

STREAMLIT_SCRIPT = Path(__file__).parents[2] / "leaderboard" / "app.py"


@pytest.mark.browser
@pytest.mark.parametrize("streamlit_script", [None, STREAMLIT_SCRIPT])
def test_both_launchers_are_private_and_show_the_first_command(new_page, streamlit_script, capfd):
    page, external_urls = new_page(), []
    page.route(
        lambda url: not url.startswith("http://127.0.0.1"),
        lambda route: (external_urls.append(route.request.url), route.abort()),
    )
    with AppServer(streamlit_script=streamlit_script) as server:
        page.goto(server.url)
        expect(page.locator(".notice")).to_contain_text("“fontbench run model=fsfont”")
        expect(page.locator("table.scores")).to_contain_text("fsfont")
        with pytest.raises(ConnectionRefusedError):  # a server bound to 0.0.0.0 would accept
            socket.create_connection(("127.0.0.2", server.port))
        assert fetch_status(server.url, Host="elsewhere.example") == 403
    assert not external_urls
    assert "GET /" not in capfd.readouterr().err  # an access log would hold secrets and participant ids
    assert not list(Path().iterdir())


@pytest.mark.browser
def test_the_first_vote_is_two_clicks_away(new_page):
    page = new_page()
    with AppServer(streamlit_script=STREAMLIT_SCRIPT) as server:
        page.goto(server.url)
        with page.expect_popup() as popup:
            page.get_by_role("link", name="Vote on the shipped methods").click()
        popup.value.get_by_role("button", name="Start").click(timeout=120_000)
        popup.value.locator("#options button").first.click()
        expect(popup.value.locator("#count")).to_contain_text("2 / ")
    (study,) = (store := StudyStore(Path("runs"))).list_studies()
    assert store.count_votes(study) == 1


@pytest.mark.browser
def test_the_preview_command_stores_no_answer(new_page, study_store, study):
    page = new_page()
    with AppServer(command="study preview") as server:
        page.goto(server.owner_url)
        page.get_by_role("button", name="Start").click()
        page.locator("#options button").first.click()
        expect(page.locator("#count")).to_have_text("2 / 12")
        expect(page.get_by_text("Preview: no answer is stored")).to_be_visible()
    assert (study_store.count_votes(study), study_store.count_raters(study)) == (0, 0)


def test_both_launchers_have_the_same_streamlit_options():
    directories = STREAMLIT_SCRIPT.parent, STREAMLIT_SCRIPT.with_name("fontbench_leaderboard")
    assert len({(directory / ".streamlit" / "config.toml").read_text() for directory in directories}) == 1


def test_a_port_in_use_is_reported(cli):
    with socket.create_server(("127.0.0.1", 0)) as listener:
        message = cli.run_expecting_error("leaderboard", f"port={listener.getsockname()[1]}")
    assert "choose another with port=" in message


@pytest.mark.slow
def test_the_app_imports_no_torch_and_disables_usage_statistics(results_directory):
    code = """
import json, sys
from pathlib import Path
import streamlit as st
from fontbench_leaderboard import server
from fontbench_leaderboard.board.collection import collect_results
from fontbench_leaderboard.board.curves import read_curves
st.App(**server.build_app_arguments(Path("runs"), server.Credentials("", ""), is_shared=False))
points = read_curves(collect_results(Path("runs"), include_bundled=True).tables[0].blocks[0].rows)
print(json.dumps(["torch" in sys.modules, st.get_option("browser.gatherUsageStats"), list(points.curve)]))
"""
    output = subprocess.check_output([sys.executable, "-c", code])
    imports_torch, gathers_statistics, curve_names = json.loads(output)
    assert (imports_torch, gathers_statistics) == (False, False)
    assert "validation/l1" in curve_names
