import re
import subprocess
from pathlib import Path

import yaml

from .rendering import CHART, EXAMPLE, PROMTOOL, ROOT, Release

CASES = Path(__file__).with_name("alert-cases.yaml")
GROUPS = yaml.safe_load((CHART / "alerts.yaml").read_text())["groups"]
RULES = {rule["alert"]: rule for group in GROUPS for rule in group["rules"]}


def test_the_rules_pass_promtool():
    done = subprocess.run([PROMTOOL, "test", "rules", CASES], capture_output=True, text=True)

    assert not done.returncode, done.stdout + done.stderr


def test_each_alert_is_tested_both_firing_and_quiet():
    checks = [check for case in yaml.safe_load(CASES.read_text())["tests"] for check in case["alert_rule_test"]]

    assert {(one["alertname"], "exp_alerts" in one) for one in checks} == {
        (name, firing) for name in RULES for firing in (True, False)
    }


def test_each_alert_links_to_its_own_entry_in_the_runbook():
    entries = re.findall(r"^## (Shelfsight\w+)$", (ROOT / "docs/runbook.md").read_text(), re.MULTILINE)

    assert entries == list(RULES)
    assert all(rule["annotations"]["runbook_url"] == f"docs/runbook.md#{name.lower()}" for name, rule in RULES.items())


def test_a_releases_alerts_read_only_its_own_metrics():
    release = Release(EXAMPLE, {"monitoring": {"runbookUrl": "https://wiki.example.com/shelves"}})

    for rule in release.alerts():
        assert set(re.findall(r'shelfsight_\w+(?:\{job="([^"]*)")?', rule["expr"])) == {"retail/shop"}
        assert rule["annotations"]["runbook_url"].startswith("https://wiki.example.com/shelves#")
