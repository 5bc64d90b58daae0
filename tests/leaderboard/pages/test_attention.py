import pytest
from playwright.sync_api import expect

from fontbench.runs.directory import find_shipped_weights
from support.app_server import AppServer

TIMEOUT_MS = 300_000  # includes a subprocess that imports torch
pytestmark = pytest.mark.browser


def expect_clickable_attention(page):
    frame = page.frame_locator("iframe")
    frame.locator(".query").first.click(timeout=TIMEOUT_MS)
    expect(frame.locator("output").first).to_contain_text("%")


def test_attention_of_the_users_run(new_page, cli, smoke_options):
    cli("run", "model=fsfont", "model.width=4", *smoke_options)
    page = new_page()
    with AppServer() as server:
        page.goto(f"{server.url}/attention")
        expect_clickable_attention(page)
        page.get_by_role("textbox", name="Characters").fill("😀")
        page.keyboard.press("Enter")
        expect(page.locator(".notice")).to_have_text("no content glyph for 😀", timeout=TIMEOUT_MS)


@pytest.mark.skipif("fsfont" not in find_shipped_weights(), reason="this checkout ships no FSFont weights")
def test_attention_of_the_shipped_fsfont(new_page):
    page = new_page()
    with AppServer() as server:
        page.goto(f"{server.url}/attention")
        expect_clickable_attention(page)
