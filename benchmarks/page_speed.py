"""`make bench-page`: how soon the labelling screen answers, at 1,000 boxes and 20,000 products."""

import os
import shutil
import threading
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import partial
from itertools import cycle, islice
from pathlib import Path
from random import Random
from tempfile import TemporaryDirectory

import numpy as np
from playwright.sync_api import Page, sync_playwright

from shelfsight.app.importing import import_pack_shots
from shelfsight.app.services import Service
from shelfsight.app.serving import feed, started
from shelfsight.app.system import System
from shelfsight.app.web_server import web_server
from shelfsight.core.errors import raise_error
from shelfsight.core.names import Address
from shelfsight.core.settings import Settings
from shelfsight.core.settings.access import WebSettings
from shelfsight.ingest.upload import take_upload
from shelfsight.simulator.materials import invented_word
from shelfsight.simulator.products import FLAVOURS
from shelfsight.simulator.showcase import render_showcase
from shelfsight.v1.records_pb2 import CatalogProduct
from shelfsight.vision.catalog import find_pack_shots

_PRODUCTS = 20_000
_REPEATS = 30

# From an input event to the end of the frame that it causes: its handlers, the canvas, layout and paint.
_TIMER = """
window.times = [];
for (const name of ["keydown", "pointermove", "wheel"]) {
  addEventListener(name, ({ timeStamp }) => {
    requestAnimationFrame(() => setTimeout(() => times.push(performance.now() - timeStamp)));
  }, true);
}
"""


@contextmanager
def crowded_frame(folder: Path) -> Iterator[str]:
    """Yields the address of its labelling screen."""
    photo, catalog = render_showcase(41, (3840, 2160), 1150, families=20).save(folder)
    system = System(
        Settings(data_dir=folder, listen="127.0.0.1:0", web=WebSettings(listen="127.0.0.1:0")), scratch=True
    )
    library, rng = system.library, Random(0)

    def settle() -> None:
        while library.inbox.waiting():
            time.sleep(0.1)

    with started(system, list(Service)), web_server(system) as address:
        threading.Thread(target=feed, args=(system, ())).start()
        known = import_pack_shots(library, "default", find_pack_shots(catalog), raise_error)
        others = [
            CatalogProduct(
                product_id=f"{number:013}", name=f"{invented_word(rng)} {rng.choice(FLAVOURS)} {number % 900} g"
            )
            for number in range(_PRODUCTS - len(known))
        ]
        library.catalog.import_details("default", others)
        settle()
        frame = take_upload(library, system.clock, Address.parse("store/cam"), "", photo.read_bytes())
        settle()
        yield f"{address}#/default/label/store/cam/{frame.id}"


def report(page: Page, name: str, actions: list[Callable[[], None]]) -> None:
    page.evaluate("times = []")
    for action in islice(cycle(actions), _REPEATS):
        action()
        page.evaluate("new Promise((resolve) => requestAnimationFrame(() => setTimeout(resolve, 60)))")
    median, slow = np.percentile(page.evaluate("times"), (50, 95))
    print(f"| {name} | {median:.0f} | {slow:.0f} |")


def measure(page: Page, address: str) -> None:
    def keys(*names: str) -> list[Callable[[], None]]:
        return [partial(page.keyboard.press, name) for name in names]

    page.add_init_script(_TIMER)
    with page.expect_response("**/products", timeout=300_000) as listing:
        page.goto(address)
    print(f"{page.locator('.status .badge').first.inner_text()}, {len(listing.value.json()['products']):,} products")
    print("\n| Action | Median, ms | 95th percentile, ms |\n|---|---|---|")
    report(page, "Go to a neighbour", keys("ArrowRight"))
    report(page, "Name by picture, and undo", keys("2", "Control+z"))
    page.keyboard.press("f")
    report(page, "Jump by code", keys(*"abcdef"))
    page.keyboard.press("Escape")
    page.mouse.move(600, 400)
    report(page, "Zoom", [partial(page.mouse.wheel, 0, step) for step in (-100, -100, -100, 100, 100, 100)])
    page.keyboard.press("+")
    page.mouse.down()
    report(page, "Drag the photo", [partial(page.mouse.move, x, 400) for x in (560, 520, 560, 600)])
    page.mouse.up()
    page.keyboard.press("/")
    report(page, "Type in search", keys(*"lemon", "Space", "1", *["Backspace"] * 7))


def main() -> None:
    path = os.environ.get("CHROMIUM") or shutil.which("chromium")
    with (
        TemporaryDirectory() as folder,
        crowded_frame(Path(folder)) as address,
        sync_playwright() as playwright,
        playwright.chromium.launch(executable_path=path) as browser,
    ):
        measure(browser.new_page(viewport={"width": 1440, "height": 900}), address)


if __name__ == "__main__":
    main()
