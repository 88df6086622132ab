import os
import shutil
from contextlib import ExitStack

import pytest
from playwright.sync_api import expect, sync_playwright
from scenes import Scene
from visitor import PATIENCE_MS, Visitor


@pytest.fixture(scope="session")
def browser():
    path = os.environ.get("CHROMIUM") or shutil.which("chromium")
    assert path, "install Chromium, or set CHROMIUM to its path"
    expect.set_options(timeout=PATIENCE_MS)
    with sync_playwright() as playwright, playwright.chromium.launch(executable_path=path) as browser:
        yield browser


@pytest.fixture
def visit(browser):
    """Opens an address in a browser profile of its own. A script's error, or a request elsewhere, fails the test."""
    with ExitStack() as stack:
        yield lambda address, **options: stack.enter_context(Visitor(browser, address, **options))


@pytest.fixture(scope="session")
def scene():
    return Scene()
