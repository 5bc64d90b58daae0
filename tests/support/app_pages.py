"""Operates the app's Streamlit widgets in a Playwright page."""

from playwright.sync_api import expect

DESKTOP = {"viewport": {"width": 1400, "height": 900}}
PHONE = {"viewport": {"width": 360, "height": 700}, "has_touch": True, "is_mobile": True}


def wait_until_idle(page):
    expect(page.locator(".stApp")).to_have_attribute("data-test-script-state", "notRunning")
    expect(page.locator(".stException")).to_have_count(0)


def get_select(page, label):
    return page.locator(".stSelectbox, .stMultiSelect").filter(has=page.get_by_text(label, exact=True))


def choose_option(page, label, option):
    wait_until_idle(page)
    get_select(page, label).get_by_role("combobox").click()
    page.get_by_role("option", name=option).first.click()
    page.keyboard.press("Escape")


def download_file(page, name):
    wait_until_idle(page)
    with page.expect_download() as download:
        page.get_by_text(name, exact=True).click()
    return download.value.path().read_bytes()
