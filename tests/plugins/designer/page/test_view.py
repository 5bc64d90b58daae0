from io import BytesIO

import pytest
from fontTools.ttLib import TTFont
from playwright.sync_api import expect

from support.app_pages import DESKTOP, choose_option, download_file, wait_until_idle
from support.app_server import AppServer, fetch_status

JOB_TIMEOUT = 300_000  # milliseconds


@pytest.mark.browser
def test_from_the_template_to_a_downloaded_font(new_page, references_directory):
    page = new_page(**DESKTOP)
    page.set_default_timeout(JOB_TIMEOUT)
    with AppServer() as server:
        assert fetch_status(f"{server.url}/font") == 403
        page.goto(server.owner_url.replace("/?", "/font?"))
        page.get_by_text("2. Upload").wait_for()
        assert download_file(page, "Template, A4").startswith(b"%PDF")
        page.locator("input[type=file]").set_input_files(list(references_directory.iterdir()))
        expect(page.locator("#drawn-glyphs img")).to_have_count(3, timeout=JOB_TIMEOUT)

        choose_option(page, "Characters", "Those in a text")
        page.get_by_label("Text", exact=True).fill("春水")
        page.get_by_text("3. Generate").click()
        page.get_by_role("button", name="Generate").click()
        expect(page.get_by_label("Type in your font")).to_have_value("春水", timeout=JOB_TIMEOUT)
        assert page.evaluate("document.fonts.load('9px made-font', '春').then(faces => faces.length)") == 1

        wait_until_idle(page)
        page.get_by_label("Characters to drop").fill("江")
        page.get_by_role("button", name="Drop", exact=True).click()
        expect(page.locator("#drawn-glyphs img")).to_have_count(2, timeout=JOB_TIMEOUT)
        font = TTFont(BytesIO(download_file(page, "Download the font")))
        assert set("春水江林永A") <= set(map(chr, font.getBestCmap()))
