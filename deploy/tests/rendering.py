"""The chart's output, from the real helm."""

import subprocess
from pathlib import Path

import yaml
from servers.process import TOOLS

ROOT = Path(__file__).parents[2]
CHART = ROOT / "deploy/helm/shelfsight"
HELM = TOOLS / "deploy/bin/helm"
PROMTOOL = TOOLS / "prometheus/usr/bin/promtool"

EXAMPLE = yaml.safe_load((CHART.parent / "example-values.yaml").read_text())
LEAST = {
    "image": "shelfsight:test",
    "triton": {"enabled": False},
    "settings": {
        "kafka": {"servers": "kafka:9092"},
        "redis": {"url": "redis://redis"},
        "qdrant": {"url": "http://qdrant:6333"},
        "s3": {"bucket": "records"},
    },
}
EVERYTHING = {
    "tlsSecret": "api-tls",
    "triton": {"enabled": True, "image": "triton:test", "gpu": True, "tlsSecret": "triton-tls"},
    "files": {"models": {"persistentVolumeClaim": {"claimName": "models"}}},
    "settings": {
        "models": {"embedder": "/files/models/embedder.onnx"},
        "access": {"requests_per_minute": 1_000_000},
        "findings": {"webhooks": {"head-office": {"company": "007"}}},
    },
    "secrets": {f"findings.webhooks.head-office.{key}": {"name": "hook", "key": key} for key in ("url", "secret")},
    "services": {"ingest": {"serviceType": "LoadBalancer"}},
}
"""Over the example."""


def merged(*layers):
    values = {}
    for layer in layers:
        for key, value in layer.items():
            values[key] = merged(values.get(key, {}), value) if isinstance(value, dict) else value
    return values


def template(*layers, release="shop"):
    command = [HELM, "template", release, CHART, "--namespace", "retail", "--values", "-"]
    return subprocess.run(command, input=yaml.safe_dump(merged(*layers)), capture_output=True, text=True)


class Release:
    def __init__(self, *layers):
        done = template(*layers)
        assert not done.returncode, done.stderr
        self.manifests = list(filter(None, yaml.safe_load_all(done.stdout)))

    def all(self, kind):
        """By component."""
        own = (one for one in self.manifests if one["kind"] == kind)
        return {one["metadata"]["labels"]["app.kubernetes.io/component"]: one for one in own}

    def named(self, kind, name):
        return next(one for one in self.all(kind).values() if one["metadata"]["name"] == name)

    def pods(self):
        """Their templates, by component."""
        specs = {name: one["spec"] for name, one in self.all("Deployment").items()}
        specs |= {name: one["spec"]["jobTemplate"]["spec"] for name, one in self.all("CronJob").items()}
        return {name: spec["template"] for name, spec in specs.items()} | self.all("Pod")

    def alerts(self):
        return [rule for group in self.all("PrometheusRule")["alerts"]["spec"]["groups"] for rule in group["rules"]]

    def selected(self, labels):
        return {name for name, pod in self.pods().items() if labels.items() <= pod["metadata"]["labels"].items()}
