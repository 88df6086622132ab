import json
import os
import re
import subprocess
import sys
import threading
from contextlib import ExitStack
from pathlib import Path
from types import SimpleNamespace

import httpx
import pytest
from scenes import Scene, file_name
from servers.process import Process, eventually, free_port

from shelfsight.adapters.folder_blobs import FolderBlobs
from shelfsight.app.monitoring.endpoint import endpoint
from shelfsight.app.services import Service
from shelfsight.core.errors import InputError, OutageError
from shelfsight.core.ports import Message
from shelfsight.core.settings import load_settings
from shelfsight.core.settings.monitoring import MonitoringSettings
from shelfsight.core.times import system_clock
from shelfsight.records.library import Library
from shelfsight.runtime.runner import Runner
from shelfsight.runtime.wire import Wire

TOKEN = "for-prometheus-alone"


@pytest.fixture
def port():
    settings = MonitoringSettings(listen=f"127.0.0.1:{free_port()}", token=TOKEN, stuck_after_s=1)
    stopping = threading.Event()
    with endpoint(settings, stopping) as started, httpx.Client(base_url=f"http://{settings.listen}") as client:
        yield SimpleNamespace(get=client.get, started=started, stopping=stopping, settings=settings)


def handling(handler, folder):
    blobs = FolderBlobs(folder)
    runner = Runner(Wire(blobs, 1000), Library(blobs, system_clock).dead_letters, threading.Event())
    thread = threading.Thread(target=runner.guarded("probe", handler), args=[Message("topic", "a/b/c", b"")])
    thread.start()
    return thread


def run(folder, **settings):
    env = {f"SHELFSIGHT_MONITORING__{name.upper()}": value for name, value in settings.items()}
    command = [Path(sys.executable).with_name("shelfsight"), "run", "--data-dir", folder / "data", "--watch"]
    env |= {"SHELFSIGHT_LISTEN": "127.0.0.1:0", "SHELFSIGHT_INGEST__UPLOAD_PATIENCE_S": "0"}
    (folder / "frames/leeds/cam").mkdir(parents=True)
    return Process([*command, folder / "frames"], folder / "log", env=env)


def test_the_metrics_need_the_token_and_the_probes_do_not(port):
    for header in ("", "Bearer", f"Bearer {TOKEN}x", TOKEN, "Bearer \xff".encode("latin-1")):
        assert port.get("/metrics", headers={"Authorization": header}).status_code == 401
    for path in ("/", "/metrics/", "/live", "/ready"):
        assert "shelfsight_" not in port.get(path).text

    assert "shelfsight_frame_seconds" in port.get("/metrics", headers={"Authorization": f"Bearer {TOKEN}"}).text
    assert port.get("/live").status_code == 200


def test_an_open_address_without_a_token_and_a_port_in_use_are_refused(port, tmp_path):
    (tmp_path / "settings.yaml").write_text("monitoring: {listen: '0.0.0.0:9464'}")

    with pytest.raises(InputError, match=r"set monitoring\.token"):
        load_settings(tmp_path / "settings.yaml")
    with pytest.raises(InputError, match="may be in use"), ExitStack() as stack:
        stack.enter_context(endpoint(port.settings, port.stopping))


def test_it_is_ready_only_between_starting_and_stopping(port):
    statuses = [port.get("/ready").status_code]
    for event in (port.started, port.stopping):
        event.set()
        statuses.append(port.get("/ready").status_code)

    assert statuses == [503, 200, 503]


def test_a_stage_that_hangs_is_not_alive(port, tmp_path):
    released = threading.Event()
    thread = handling(lambda _: released.wait(120) and [], tmp_path)

    eventually(lambda: port.get("/live").text == "stuck: probe\n")
    released.set()
    thread.join()

    assert port.get("/live").status_code == 200


def test_a_stage_that_waits_out_an_outage_is_alive(port, tmp_path):
    tries, statuses = [], set()

    def outage_of_three_seconds(_):
        tries.append(None)
        if len(tries) <= 4:
            raise OutageError("Redis")
        return []

    thread = handling(outage_of_three_seconds, tmp_path)
    eventually(lambda: statuses.add(port.get("/live").status_code) or not thread.is_alive())

    assert statuses == {200}


def test_json_lines_follow_a_frame_through_every_stage(tmp_path):
    with run(tmp_path, log_format="json", log_each_event="true") as process:
        (tmp_path / "frames/leeds/cam" / file_name(0)).write_bytes(Scene().photo())
        process.wait_for(lambda: '"stage": "query"' in process.output())
        assert process.terminate() == 0

    lines = [json.loads(line) for line in process.output().splitlines()]
    handled = [line for line in lines if line["message"] == "handled"]
    assert [line["stage"] for line in handled] == list(Service)
    assert len({(line["camera"], line["frame"]) for line in handled}) == 1
    assert handled[0]["frame"].startswith("20260302T")
    assert lines[-1].keys() == {"time", "level", "logger", "message"}


def test_by_default_the_log_is_quiet_text_and_no_port_is_opened(tmp_path):
    with run(tmp_path) as process:
        (tmp_path / "frames/leeds/cam/cut\x1b[2J.jpg").write_bytes(Scene().photo()[:2000])
        process.wait_for(lambda: "set aside" in process.output())

    assert re.search(r"WARNING ingest set aside .* camera=default/leeds/cam frame=\S+ stage=ingest\n", process.output())
    assert not re.search("\x1b|handled|metrics", process.output())


@pytest.mark.parametrize("log_format", ["text", "json"])
def test_a_secret_is_masked_in_a_message_and_in_a_traceback(log_format):
    script = """
import logging, os
from shelfsight.app.problems import log_to_stderr
from shelfsight.core.settings import Settings
log_to_stderr(Settings())
secret = os.environ["SHELFSIGHT_MONITORING__TOKEN"]
logging.getLogger("client").warning("sent %s", secret, exc_info=ValueError(f"refused {secret}"))
"""
    env = {"SHELFSIGHT_MONITORING__TOKEN": 'hunter2-"£"-hunter2', "SHELFSIGHT_MONITORING__LOG_FORMAT": log_format}

    logged = subprocess.run([sys.executable, "-c", script], env=os.environ | env, capture_output=True, text=True).stderr

    assert "sent ***" in logged
    assert "ValueError: refused ***" in logged
    assert "hunter2" not in logged
