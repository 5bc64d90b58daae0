"""Latency of the leaderboard and the next trial in Chromium, and store throughput over 100,000 votes.

python benchmarks/leaderboard.py [RUNS [VOTES]]. All results and votes in it are synthetic and temporary.
"""

import shutil
import statistics
import sys
import time
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
from playwright.sync_api import sync_playwright

from fontbench.glyphs.grid import encode_png
from fontbench_leaderboard.study.analysis import analyse_votes
from fontbench_leaderboard.study.routes import get_study_path
from fontbench_leaderboard.study.session import Answer, RaterSession
from fontbench_leaderboard.study.store import StudyStore

sys.path.append(str(Path(__file__).parents[1] / "tests"))
from support.app_server import AppServer
from support.synthetic_results import build_synthetic_design, write_synthetic_results

TRIAL_COUNT, CONCURRENT_RATERS = 100, 50
CLICK_TO_PAINT = """() => new Promise(resolve => {
    const start_time = performance.now();
    new MutationObserver(() => requestAnimationFrame(() => resolve(performance.now() - start_time)))
        .observe(document.getElementById("count"), { childList: true });
    document.querySelector("#options button").click();
})"""


def measure_store(store, study, vote_count):
    def answer_all_trials(token):
        session = RaterSession(store, study, store.get_rater_id(study, str(token), register=True))
        for step in range(TRIAL_COUNT):
            session.submit_answer(Answer(step, frozenset([step % 8]), 900))

    start_time = time.perf_counter()
    with ThreadPoolExecutor(CONCURRENT_RATERS) as pool:
        list(pool.map(answer_all_trials, range(vote_count // TRIAL_COUNT)))
    throughput = vote_count / (time.perf_counter() - start_time)
    print(f"{CONCURRENT_RATERS} concurrent raters: {throughput:,.0f} votes/s")
    start_time = time.perf_counter()
    analysed_count = analyse_votes(study.design, store.list_votes(study)).task_results["style"].vote_count
    print(
        f"sent {vote_count:,}, counted {analysed_count:,}; analysis {time.perf_counter() - start_time:.1f} s"
    )


def main(run_count=500, vote_count=100_000):
    with TemporaryDirectory() as directory, sync_playwright() as playwright:
        write_synthetic_results(Path(directory), run_count)
        store, noise = (
            StudyStore(Path(directory)),
            np.random.default_rng(0).integers(0, 256, (64, 64), np.uint8),
        )
        study = store.add_study(
            build_synthetic_design(method_count=8, style_count=TRIAL_COUNT), [encode_png(noise)]
        )
        browser = playwright.chromium.launch(executable_path=shutil.which("chromium"), args=["--disable-gpu"])
        with AppServer(f"results={directory}") as server:
            for visit in ("first visit", "new browser profile", "new browser profile"):
                page = browser.new_page()
                start_time = time.perf_counter()
                page.goto(f"{server.owner_url}&shipped=false", wait_until="commit")
                page.wait_for_function(f"document.querySelectorAll('.scores tr').length > {run_count}")
                print(f"{run_count} runs, {visit}: {time.perf_counter() - start_time:.2f} s")
                page.wait_for_timeout(3000)
                page.close()
            measure_store(store, study, vote_count)
            page = browser.new_page()
            page.goto(server.url + get_study_path(study))
            page.click("#start")
            latencies = []
            for _ in range(30):
                page.wait_for_timeout(400)
                latencies.append(page.evaluate(CLICK_TO_PAINT))
            print(
                f"next trial: median {statistics.median(latencies):.0f} ms, slowest {max(latencies):.0f} ms"
            )


if __name__ == "__main__":
    main(*map(int, sys.argv[1:]))
