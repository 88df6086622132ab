import sys
from pathlib import Path

import httpx
from servers.process import Process


def test_the_demo_opens_its_page_and_serves_it_until_it_is_stopped(tmp_path):
    opened, browser = tmp_path / "opened", tmp_path / "browser"
    browser.write_text(f'#!/bin/sh\necho "$1" > "{opened}.draft" && mv "{opened}.draft" "{opened}"\n')
    browser.chmod(0o755)
    command = [Path(sys.executable).with_name("shelfsight"), "demo", "--out", tmp_path / "demo", "--serve"]
    env = {"BROWSER": str(browser), "SHELFSIGHT_LISTEN": "127.0.0.1:0"}

    with Process([*command, "--days", 0.05, "--cameras", 1], tmp_path / "log", env=env) as demo:
        demo.wait_for(opened.exists)
        shelf = httpx.get(f"{opened.read_text().strip()}api/default/shelves/demo/cam01", timeout=120).json()

        assert shelf["planogram"]["positions"] > 10
        assert demo.terminate() == 0
