"""The owner's study page in Chromium."""

import pytest
from playwright.sync_api import expect

from fontbench_leaderboard.study.routes import get_study_path
from fontbench_leaderboard.study.store import Vote
from support.app_pages import DESKTOP, download_file, wait_until_idle
from support.app_server import AppServer


@pytest.mark.browser
def test_a_study_from_its_creation_to_its_deletion(new_page, study_store, study, cli):
    page = new_page(**DESKTOP)

    def click_button(name):
        wait_until_idle(page)
        page.get_by_role("button", name=name, exact=True).click()

    with AppServer() as server:
        page.goto(f"{server.url}/votes?shipped=false")
        expect(page.get_by_text(server.url + get_study_path(study))).to_be_visible()
        study_store.add_vote(study, Vote(0, 0, [0, 1, 2, 3], [0], 900))
        cli("study", "create", "style=2", "accuracy=0", "name=created elsewhere")
        expect(page.get_by_text("Votes: 1. Raters: 1.")).to_be_visible()  # without a reload
        assert len(download_file(page, "Raw votes (CSV)").splitlines()) == 1 + 4
        click_button("Close")
        expect(page.get_by_text("This study is closed")).to_be_visible()
        assert [study.is_closed for study in study_store.list_studies()] == [True, False]
        click_button("Reopen")
        expect(page.get_by_role("button", name="Close")).to_be_visible()

        page.get_by_text("New study").click()
        page.get_by_role("textbox", name="Name").fill("<b>main</b> **study**")
        page.get_by_role("spinbutton", name="Style trials").fill("3")
        click_button("Create the study")
        expect(page.locator(".notice")).to_contain_text("choose fewer style and accuracy trials")
        page.get_by_role("spinbutton", name="Accuracy trials").fill("0")
        click_button("Create the study")
        expect(page.get_by_label("Show on the leaderboard").first).not_to_be_checked()
        page.get_by_text("Show on the leaderboard").click()
        expect(page.get_by_label("Show on the leaderboard").first).to_be_checked()
        click_button("Delete")
        expect(page.get_by_role("dialog")).to_contain_text("Study 3: <b>main</b> **study** and its 0 answers")
        assert [study.is_featured for study in study_store.list_studies()] == [False, False, True]
        click_button("Delete permanently")
        expect(page.get_by_role("dialog")).to_have_count(0)
    assert [(study.id, study.is_closed) for study in study_store.list_studies()] == [(1, False), (2, False)]
