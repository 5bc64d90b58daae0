"""Retakes the README's picture of the leaderboard, from the shipped results.

python benchmarks/leaderboard_screenshot.py [FILE]
"""

import shutil
import sys
from io import BytesIO
from pathlib import Path
from tempfile import TemporaryDirectory

from PIL import Image
from playwright.sync_api import sync_playwright

ROOT = Path(__file__).parents[1]
sys.path.append(str(ROOT / "tests"))
from support.app_server import AppServer  # noqa: E402

WIDTH = 1400


def main(output_path=ROOT / "docs" / "leaderboard.png"):
    with TemporaryDirectory() as directory, sync_playwright() as playwright:
        Path(directory, "empty").mkdir()  # hides the notice for a first start
        browser = playwright.chromium.launch(executable_path=shutil.which("chromium"), args=["--disable-gpu"])
        page = browser.new_page(viewport={"width": WIDTH, "height": 2400})
        with AppServer(f"results={directory}") as server:
            page.goto(server.owner_url)
            page.locator(".stVegaLiteChart .mark-symbol path").first.wait_for(timeout=120_000)
            page.wait_for_timeout(1000)
            box = page.get_by_text("Higher on the plot is better").bounding_box()
            png = page.screenshot(
                clip={"x": 0, "y": 0, "width": WIDTH, "height": box["y"] + box["height"] + 20}
            )
    Image.open(BytesIO(png)).convert("RGB").quantize(128).save(output_path, optimize=True)


if __name__ == "__main__":
    main(*sys.argv[1:])
