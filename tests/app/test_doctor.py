"""With no servers, or dead ones. tests/cluster/test_secured.py has real ones."""

import json
import socket
from contextlib import ExitStack

from installation import Live
from servers.process import free_port

from shelfsight.adapters.folder_blobs import FolderBlobs
from shelfsight.app.doctor.storage import check_conditional_writes
from shelfsight.core.models import SHIPPED_EMBEDDER
from shelfsight.core.settings import Settings


def doctor(shelfsight, folder, settings, *options):
    (folder / "settings.yaml").write_text(json.dumps({"data_dir": folder / "data"} | settings, default=str))
    result = shelfsight("doctor", "--json", "--config", folder / "settings.yaml", *options)
    found = {one["subject"]: one for one in map(json.loads, result.stdout.splitlines()) if one["level"] != "ok"}
    assert result.exit_code == any(one["level"] == "fault" for one in found.values())
    return {subject: f"{one['level']}: {one['text']} {one['fix']}" for subject, one in found.items()}


def test_a_new_installation_is_sound_and_is_left_untouched(shelfsight, tmp_path):
    result = shelfsight("doctor", "--data-dir", tmp_path / "data")

    assert result.exit_code == 0
    assert "ok      Models   the detector" in result.stdout
    assert not (tmp_path / "data").exists()


def test_another_embedder_a_lost_index_and_a_lost_state_each_call_for_a_rebuild(shelfsight, tmp_path):
    with Live(Settings(data_dir=tmp_path / "data", listen="127.0.0.1:0")):
        assert not {"Index", "State"} & doctor(shelfsight, tmp_path, {}).keys()
    # ONNX's doc_string field: the same model, with another id.
    (tmp_path / "other.onnx").write_bytes(SHIPPED_EMBEDDER.read_bytes() + b"\x32\x01a")

    mismatched = doctor(shelfsight, tmp_path, {"models": {"embedder": tmp_path / "other.onnx"}})
    for path in (tmp_path / "data").glob("*.sqlite*"):
        path.unlink()
    lost = doctor(shelfsight, tmp_path, {})

    assert mismatched["Index"].startswith("fault: it was made by the embedder")
    assert all(lost[one].startswith("fault: empty") and "rebuild" in lost[one] for one in ("Index", "State"))


def test_each_bad_setting_is_reported_in_one_run(shelfsight, tmp_path):
    settings = {
        "access": {"require_tokens": True, "tls": {"cert_file": "absent.crt", "key_file": "absent.key"}},
        "models": {"detector": "absent.onnx"},
        "ingest": {"folder": "absent"},
    }

    found = doctor(shelfsight, tmp_path, settings)

    assert all(found[subject].startswith("fault: absent") for subject in ("Access", "Models", "Cameras"))
    assert "tokens create" in found["Tokens"]
    assert found["Index"].startswith("warning: not checked without Models")


def test_servers_that_are_gone_or_never_answer_are_faults(shelfsight, tmp_path):
    with ExitStack() as stack:
        silent = f"127.0.0.1:{stack.enter_context(socket.create_server(('127.0.0.1', 0))).getsockname()[1]}"
        settings = {
            "kafka": {"servers": f"127.0.0.1:{free_port()}"},
            "redis": {"url": f"redis://:hunter2@{silent}"},
            "qdrant": {"url": f"http://{silent}"},
            "s3": {"bucket": "a", "endpoint": f"http://{silent}", "access_key_id": "a", "secret_access_key": "hunter2"},
        }

        found = doctor(shelfsight, tmp_path, settings, "--timeout", 2)

    assert all(found[subject].startswith("fault") for subject in ("Kafka", "Redis", "Qdrant", "Storage"))
    assert "no answer in 2 s Check that Qdrant is running" in found["Qdrant"]
    assert "hunter2" not in str(found)


def test_a_store_that_ignores_conditions_is_a_fault(tmp_path):
    class Careless(FolderBlobs):
        def swap(self, key, value, version):
            return self.put(key, value) is None

    stores = FolderBlobs(tmp_path), Careless(tmp_path)

    assert [found.level for store in stores for found in check_conditional_writes(store)] == ["ok", "fault"]
    assert not stores[0].keys("doctor")
