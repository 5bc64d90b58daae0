"""The leaderboard, gallery and curves in Chromium."""

import csv
from itertools import combinations
from pathlib import Path

import pytest
from playwright.sync_api import expect

from fontbench_leaderboard.study.store import Vote
from support.app_pages import DESKTOP, PHONE, choose_option, download_file, get_select, wait_until_idle
from support.app_server import AppServer
from support.synthetic_results import write_synthetic_results

pytestmark = pytest.mark.browser


def download_rows(page):
    return list(csv.DictReader(download_file(page, "CSV").decode("utf-8-sig").splitlines()))


def test_every_page_renders_and_escapes_names(
    new_page, results_directory, study_store, study, external_names
):
    (results_directory / "<b>broken").mkdir()
    (results_directory / "<b>broken" / "result.json").write_text("{")
    for rater_id in range(6):
        for index, trial in enumerate(study.design.trials):
            study_store.add_vote(study, Vote(rater_id, index, trial.order, trial.correct_options or [0], 900))
    page, dialogs = new_page(**DESKTOP), []
    page.on("dialog", dialogs.append)
    with AppServer() as server:
        page.goto(server.owner_url)
        page.get_by_text("Your runs are in another table").click()
        for text in (*external_names, "nearest (control)", "User(S)", "User(C)", "Given", "Parameters"):
            expect(page.locator("table.scores")).to_contain_text(text)
        expect(page.locator(".notice")).to_contain_text("<b>broken/result.json is damaged")
        expect(page.locator(".stVegaLiteChart")).to_be_visible()
        rows = {row["model"]: row for row in download_rows(page)}
        assert [rows[model]["user_s"] for model in ("funit", "'=1+1", "blank")] == ["1.0", "0.0", ""]
        assert rb"\textless{}img" in download_file(page, "LaTeX")

        page.get_by_role("link", name="Gallery").click()
        expect(page.locator(".panel")).to_be_visible()
        expect(page.get_by_label("Shipped results")).to_be_checked()
        expect(page.locator(".panel")).to_contain_text(external_names[2])
        expect(page.locator(".panel .truth img")).to_have_count(12)
        page.get_by_text("Worst cases").click()
        expect(page.locator(".panel small")).to_have_count(4 * 14)
        page.get_by_text("Characters", exact=True).click()
        page.get_by_role("textbox", name="Characters").fill(study.design.trials[0].character + "龘")
        page.keyboard.press("Enter")
        expect(page.get_by_text("Not in this split’s gallery: 龘")).to_be_visible()
        expect(page.locator(".panel .truth img")).to_have_count(2)
        page.get_by_text("Export the figure").click()
        assert download_file(page, "PDF").startswith(b"%PDF")
        page.keyboard.press("Escape")

        page.get_by_role("link", name="Training curves").click()
        expect(page.locator(".stVegaLiteChart .mark-symbol path").first).to_be_visible()

        page.get_by_role("link", name="User study").click()
        expect(page.locator("table.scores").first).to_contain_text(external_names[2])
        expect(page.locator("img[src=x], .stException")).to_have_count(0)
    assert not dialogs


def test_the_view_and_its_downloads_outlive_a_page_change_a_link_and_a_restart(new_page):
    write_synthetic_results(Path("runs"), 5)
    page, other_page = new_page(**DESKTOP), new_page(**DESKTOP)

    def expect_view(page):
        expect(page.locator("table.scores th").nth(3)).to_contain_text("SSIM")
        expect(get_select(page, "Split").get_by_role("combobox")).to_have_value(
            "UFSC: unseen fonts, seen characters"
        )

    with AppServer() as server:
        page.goto(f"{server.url}/?shipped=false&cost=unknown")
        choose_option(page, "Rank by", "SSIM")
        choose_option(page, "Split", "UFSC")
        expect_view(page)
        wait_until_idle(page)
        page.get_by_role("link", name="Training curves").click()
        expect(page.locator(".notice")).to_contain_text("No method in this table has training curves")
        page.get_by_role("link", name="Leaderboard").click()
        expect_view(page)
        other_page.goto(page.url)
        expect_view(other_page)
        other_page.close()
    expect(page.locator(".stApp")).not_to_have_attribute("data-test-connection-state", "CONNECTED")
    with AppServer(port=server.port):
        expect(page.locator(".stApp")).to_have_attribute(
            "data-test-connection-state", "CONNECTED", timeout=120_000
        )
        expect_view(page)
        rows = download_rows(page)
    assert [row["label"] for row in rows] == page.locator("table.scores td.label").all_inner_texts()
    assert {row["split"] for row in rows} == {"UFSC"}


def test_plot_labels_do_not_overlap_on_a_phone(new_page):
    write_synthetic_results(Path("runs"), 25)
    page = new_page(**PHONE)
    with AppServer() as server:
        page.goto(f"{server.url}/?shipped=false")
        expect(page.locator(".stVegaLiteChart .role-mark text")).to_have_count(25)
        boxes = page.locator(".stVegaLiteChart text:not([opacity='0'])").evaluate_all(
            "texts => texts.map(text => text.getBoundingClientRect().toJSON())"
        )
    assert all(0 <= box["left"] <= box["right"] <= 360 for box in boxes)
    for first, second in combinations(boxes, 2):
        assert any(
            a["right"] <= b["left"] or a["bottom"] <= b["top"] + 2
            for a, b in ((first, second), (second, first))
        )


def test_a_plugin_adds_a_page(new_page, install_plugin):
    source = """
        from fontbench.plugins import PageEntry, hookimpl

        @hookimpl
        def fontbench_pages():
            return [PageEntry(name="extra", title="Extra page", summary="", target="extra:render_page")]

        def render_page(results_directory):
            import streamlit
            streamlit.text(f"Results in {results_directory.name}")
    """
    install_plugin("extra", source)
    page = new_page()
    with AppServer() as server:
        page.goto(f"{server.url}/curves")
        page.get_by_role("link", name="Extra page").click()
        expect(page.get_by_text("Results in runs")).to_be_visible()
