"""The manual's examples, run as they are written."""

import re
import subprocess
from contextlib import chdir
from pathlib import Path

import pytest
from installation import Live
from typer.testing import CliRunner

from shelfsight.app.cli import app
from shelfsight.core.settings import Settings, load_settings
from shelfsight.records.store_files import read_stores

DOCS = Path(__file__).parents[1] / "docs"


def examples(page, language, address=""):
    blocks = re.findall(rf"```{language}\n(.*?)```", (DOCS / page).read_text(), re.DOTALL)
    return "\n".join(blocks).replace("127.0.0.1:50051", address)


@pytest.fixture
def demo(tmp_path):
    with chdir(tmp_path):
        CliRunner().invoke(app, ["demo", "--days", "0.1", "--cameras", "1"], catch_exceptions=False)
        with Live(Settings(data_dir="shelfsight-demo/data", listen="127.0.0.1:0")) as live:
            yield live


def test_python_examples(demo, capsys):
    exec(examples("api.md", "python", demo.address), {})

    printed = capsys.readouterr().out
    for expected in ("default/demo/cam01 has", "facings from 2026-03-02T09:00:00Z", "CAUSE_NEW_VIEW", "revision 1"):
        assert expected in printed


@pytest.mark.cluster
def test_grpcurl_examples(demo):
    printed = subprocess.check_output(["bash", "-ec", examples("api.md", "sh", demo.address)], text=True)

    for expected in (
        "shelfsight.v1.IngestService",
        "SERVING",
        '"shelves"',
        '"track_id"',
        '"next_page_token"',
        '"cursor"',
    ):
        assert expected in printed


def test_yaml_examples(tmp_path):
    (tmp_path / "settings.yaml").write_text(examples("cluster.md", "yaml"))
    (tmp_path / "stores.yaml").write_text(examples("running.md", "yaml"))

    assert load_settings(tmp_path / "settings.yaml").kafka.replication_factor == 3
    assert [len(store.outlines) for store in read_stores(tmp_path / "stores.yaml")] == [3]
