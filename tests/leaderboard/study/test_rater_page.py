"""The rater page in Chromium."""

import base64
import shutil
import socket
import threading
from io import BytesIO

import numpy as np
import pytest
import uvicorn
from PIL import Image
from playwright.sync_api import expect
from starlette.applications import Starlette

from fontbench_leaderboard.study.routes import build_rater_routes, get_study_path
from support.app_pages import PHONE
from support.app_server import AppServer

pytestmark = pytest.mark.browser
STYLE_TRIAL_COUNT = 7  # with attention checks; rater 0 has them first


@pytest.fixture
def study_url(study_store, study):
    """Serves only the rater routes, in a thread."""
    app = Starlette(routes=build_rater_routes(study_store))
    server = uvicorn.Server(uvicorn.Config(app, log_config=None, timeout_graceful_shutdown=2))
    with socket.create_server(("127.0.0.1", 0)) as listener:
        url = f"http://127.0.0.1:{listener.getsockname()[1]}{get_study_path(study)}"
        thread = threading.Thread(target=server.run, args=([listener],))
        thread.start()
        yield url
        server.should_exit = True
        thread.join()


@pytest.fixture
def accuracy_url(study_url, study_store, study):
    """The next rater is rater 1, who starts with the accuracy task."""
    study_store.get_rater_id(study, "token", register=True)
    return study_url


def wait_for_input(page):
    page.clock.fast_forward(400)  # past the page's INPUT_DELAY_MS
    expect(page.locator("main")).to_have_attribute("aria-disabled", "false")


def wait_for_step(page, step):
    expect(page.locator("#count")).to_have_text(f"{step} / 12")
    wait_for_input(page)


def start_study(page, url):
    page.clock.install()
    page.goto(url)
    page.locator("#start").click()
    wait_for_step(page, 1)
    return page


def submit_answer(page, position=0, click_count=1):
    if page.locator("#start").is_visible():
        page.locator("#start").click()
        wait_for_input(page)
    option = page.locator("#options button").nth(position)
    if page.locator("#next").is_visible():
        option.click()
        page.locator("#next").click(click_count=click_count)
    else:
        option.click(click_count=click_count)


def answer_until(page, first_step, last_step):
    for step in range(first_step, last_step):
        submit_answer(page)
        wait_for_step(page, step + 1)


def get_selected_positions(study_store, study):
    """Those of rater 0, in the order of answering."""
    votes = {vote.trial_index: vote for vote in study_store.list_votes(study)}
    indices = study.design.get_trial_order(0)[: len(votes)]
    return [votes[index].option_order.index(*votes[index].selected_options) for index in indices]


def get_glyph_widths(page):
    return set(page.locator("#trial img").evaluate_all("images => images.map(image => image.width)"))


def test_a_complete_study_is_blind_and_lossless(
    new_page, study_url, study_store, study, results_directory, external_names
):
    for directory in results_directory.glob("outside-*"):
        shutil.rmtree(directory)  # a stored study does not depend on its runs
    page, received_texts = new_page(), []

    def record_response(request):
        response = request.response()
        received_texts.append(f"{request.url} {response.all_headers()} {response.text()}")

    page.on("requestfinished", record_response)
    start_study(page, f"{study_url}?participant=P01")
    for step, trial_index in enumerate(study.design.get_trial_order(0), 1):
        wait_for_step(page, step)
        trial = study.design.trials[trial_index]
        uris = page.locator("#options img").evaluate_all("images => images.map(image => image.src)")
        pngs = [base64.b64decode(uri.removeprefix("data:image/png;base64,")) for uri in uris]
        image_indices = [trial.options[option] for option in study.design.get_option_order(trial_index, 0)]
        assert pngs == study_store.read_images(study, image_indices)
        images = [Image.open(BytesIO(png)) for png in pngs]
        assert all((image.format, image.info, image.size) == ("PNG", {}, (32, 32)) for image in images)
        if not trial.is_attention_check:
            assert sum((np.asarray(image)[:, 0] == 77).all() for image in images) == 3
        received_texts.append(page.content())
        assert study.completion_code not in " ".join(received_texts)
        submit_answer(page, step % 4)
    expect(page.get_by_text("All your answers are saved")).to_be_visible()
    expect(page.locator("#code")).to_have_text(study.completion_code)
    assert get_selected_positions(study_store, study) == [1, 2, 3, 0] * 3
    for secret in (external_names[0], "funit", "outside", "onerror", "test5", "sqlite"):
        assert secret not in " ".join(received_texts)


def test_a_double_click_a_reload_and_a_second_tab_add_no_vote(new_page, study_url, study_store, study):
    page = start_study(new_page(), study_url)
    box = page.locator("#options button").first.bounding_box()
    page.mouse.click(box["x"] + 9, box["y"] + 9)
    wait_for_step(page, 2)
    page.mouse.down(click_count=2)  # the late second click of a double click, on the next trial
    page.mouse.up(click_count=2)
    submit_answer(page, 1, click_count=2)
    wait_for_step(page, 3)
    page.reload()
    wait_for_step(page, 3)
    second_tab = page.context.new_page()
    second_tab.goto(page.url)
    wait_for_step(second_tab, 3)
    submit_answer(page, 2)
    wait_for_step(page, 4)
    submit_answer(second_tab, 3)
    wait_for_step(second_tab, 4)
    assert get_selected_positions(study_store, study) == [0, 1, 2]


def test_undo_replaces_the_last_answer(new_page, study_url, study_store, study):
    page = start_study(new_page(), study_url)
    expect(page.locator("#undo")).to_be_hidden()
    answer_until(page, 1, 3)
    page.locator("#undo").click()
    wait_for_step(page, 2)
    assert get_selected_positions(study_store, study) == [0]
    submit_answer(page, 3)
    wait_for_step(page, 3)
    assert get_selected_positions(study_store, study) == [0, 3]


def test_a_screen_introduces_the_second_task(new_page, accuracy_url, study_store, study):
    page = start_study(new_page(**PHONE), accuracy_url)
    answer_until(page, 1, 12 - STYLE_TRIAL_COUNT)
    box = page.locator("#next").bounding_box()
    for _ in range(2):
        page.touchscreen.tap(box["x"] + 9, box["y"] + 9)
        expect(page.get_by_text("Next task: style")).to_be_visible()
        wait_for_input(page)
    assert study_store.count_votes(study) == 12 - STYLE_TRIAL_COUNT


def test_marks_survive_a_reload_and_an_undo(new_page, accuracy_url):
    page = start_study(new_page(), accuracy_url)
    options, marked = page.locator("#options button"), page.locator("[aria-pressed=true]")
    options.nth(1).click(click_count=3)  # each click toggles the mark
    page.reload()
    wait_for_step(page, 1)
    expect(marked).to_have_attribute("aria-label", "2")
    page.locator("#next").click()
    wait_for_step(page, 2)
    expect(marked).to_have_count(0)
    page.locator("#undo").click()
    expect(marked).to_have_attribute("aria-label", "2")


def test_a_held_key_submits_one_answer(new_page, accuracy_url, study_store, study):
    page = start_study(new_page(), accuracy_url)
    page.locator("#next").focus()
    page.keyboard.down("Enter")
    wait_for_step(page, 2)
    page.locator("#next").focus()
    page.keyboard.down("Enter")  # a repeat, since the key is still down
    expect(page.locator("main")).to_have_attribute("aria-disabled", "false")
    assert study_store.count_votes(study) == 1


def test_a_pick_is_shown_before_the_server_responds(new_page, study_url):
    page = start_study(new_page(), study_url)
    page.route("**/vote", lambda route: None)  # never responds
    submit_answer(page, 2)
    expect(page.locator("[aria-pressed=true]")).to_have_attribute("aria-label", "3")
    page.unroute_all(behavior="ignoreErrors")


def test_glyphs_fill_the_window_and_each_trial_starts_at_the_top(new_page, study_url):
    page = start_study(new_page(viewport={"width": 1440, "height": 800}), study_url)
    (fitted_width,) = get_glyph_widths(page)
    assert fitted_width > 150
    assert page.evaluate("document.documentElement.scrollHeight") == 800
    page.locator("#enlarge").click(click_count=3)
    submit_answer(page, 3)
    wait_for_step(page, 2)
    assert page.evaluate("[document.documentElement.scrollHeight > 800, scrollY]") == [True, 0]
    page.reload()
    wait_for_step(page, 2)
    assert min(get_glyph_widths(page)) > 2 * fitted_width


def test_the_link_of_a_closed_or_deleted_study_says_so(new_page, study_url, study_store, study):
    page = start_study(new_page(), study_url)
    study_store.set_closed(study, True)
    submit_answer(page)
    expect(page.get_by_text("This study is closed")).to_be_visible()
    assert study_store.count_votes(study) == 0
    study_store.delete_study(study)
    page.reload()
    expect(page.get_by_text("There is no study at this address")).to_be_visible()


def test_a_killed_server_neither_loses_nor_duplicates_a_vote(new_page, study_store, study):
    with AppServer() as server:
        page = start_study(new_page(), server.url + get_study_path(study))
        answer_until(page, 1, 2)
    assert study_store.count_votes(study) == 1
    submit_answer(page)
    expect(page.get_by_role("alert")).to_be_visible()
    with AppServer(port=server.port):
        wait_for_step(page, 3)
    assert study_store.count_votes(study) == 2


def test_eight_concurrent_browsers(new_page, study_url, study_store, study):
    pages = [start_study(new_page(), study_url) for _ in range(8)]
    for next_step in (2, 3, 4):
        for page in pages:
            submit_answer(page)
        for page in pages:
            wait_for_step(page, next_step)
    assert [vote.rater_id for vote in study_store.list_votes(study)] == sorted([*range(8)] * 3)


def test_the_chinese_page_on_a_phone(new_page, study_url):
    page = start_study(new_page(locale="zh-CN", **PHONE), f"{study_url}?participant=P01")
    expect(page.get_by_text("哪个字的风格与样例最接近")).to_be_visible()
    page.locator("#options button").last.tap()
    wait_for_step(page, 2)
    page.get_by_role("button", name="English").tap()
    page.reload()
    wait_for_step(page, 2)  # the participant id is still in the address
    expect(page.get_by_text("Which one best matches")).to_be_visible()
    for _ in range(3):
        assert page.evaluate("document.documentElement.scrollWidth") == 360
        page.locator("#enlarge").tap()
