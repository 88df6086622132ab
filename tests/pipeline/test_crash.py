"""`shelfsight run` as its own process, on a watched folder."""

import re
import sys
import time
from pathlib import Path

from installation import Client
from scenes import Scene, file_name
from servers.process import Process, eventually, free_port

from shelfsight.app.system import System
from shelfsight.core.settings import Settings
from shelfsight.query.days import read_day

SHELFSIGHT = Path(sys.executable).with_name("shelfsight")
CAMERAS, FRAMES = ("a", "b"), 12


def recorded(client):
    blobs = client.system.blobs
    return sum(len(read_day(blobs.get(key).value)) for key in blobs.keys("history/intervals"))


def run_through(folder, frames, *, kills):
    port, data = free_port(), folder / "data"
    client = Client(System(Settings(data_dir=data)), f"127.0.0.1:{port}")
    client.stock_catalog()
    command = [SHELFSIGHT, "run", "--watch", frames, "--data-dir", data]
    with Process(command, folder / "log", port=port, env={"SHELFSIGHT_LISTEN": client.address}) as process:
        for count, pause_s in kills:
            process.wait_for(lambda count=count: recorded(client) >= count)
            time.sleep(pause_s)
            process.kill()
            assert recorded(client) < FRAMES * len(CAMERAS), "it was killed too late to prove anything"
            process.start()
        process.ready().wait_for(lambda: recorded(client) == FRAMES * len(CAMERAS))
        shelves = [f"leeds/{camera}" for camera in CAMERAS]
        eventually(lambda: all(client.shelf(shelf).frame_id.startswith("20260302T20") for shelf in shelves))
        time.sleep(0.5)
        outcome = [(client.shelf(shelf), client.history(shelf)) for shelf in shelves]
        changes = sorted(client.changes(), key=lambda change: change.shelf)
        assert process.terminate() == 0
        assert not re.search("WARNING|ERROR|Traceback", process.log.read_text())
    return outcome, changes


def test_kill_9_loses_no_frame_and_counts_none_twice(tmp_path):
    for seed, camera in enumerate(CAMERAS, 1):
        scene, folder = Scene(seed), tmp_path / "frames/leeds" / camera
        folder.mkdir(parents=True)
        for hour in range(FRAMES):
            scene.bay.change_flavour([scene.bay.slots[hour]])
            (folder / file_name(hour)).write_bytes(scene.photo())

    calm = run_through(tmp_path / "calm", tmp_path / "frames", kills=[])
    stormy = run_through(tmp_path / "stormy", tmp_path / "frames", kills=[(2, 0), (5, 0.02), (9, 0.05), (13, 0.09)])

    assert stormy == calm
    assert len(calm[1]) > sum(len(state.places) for state, _ in calm[0]) + FRAMES
