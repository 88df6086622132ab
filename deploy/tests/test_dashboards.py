import re
import subprocess
import sys

from prometheus_client import REGISTRY

from shelfsight.runtime import metrics

from .rendering import CHART, ROOT


def texts_in(folder):
    return {path.name: path.read_text() for path in folder.iterdir()}


def test_the_committed_dashboards_are_what_the_code_generates(tmp_path):
    subprocess.run([sys.executable, ROOT / "deploy/dashboards/generate.py", tmp_path], check=True)

    assert texts_in(tmp_path) == texts_in(CHART / "dashboards"), "stale: run make generate"


def test_every_metric_is_on_a_dashboard_and_in_the_manual():
    families = [one for one in REGISTRY.collect() if one.name.startswith("shelfsight_")]
    names = {one.name + "_total" * (one.type == "counter") for one in families}
    shown = "".join(texts_in(CHART / "dashboards").values())
    _, _, manual = (ROOT / "docs/monitoring.md").read_text().partition("## Metrics")
    listed = re.findall(r"^\| `(\w+)` \|", manual, re.MULTILINE)

    assert metrics.LAG.name in names
    assert {name for name in names if name not in shown} == set()
    assert {f"shelfsight_{name}" for name in listed} == names
