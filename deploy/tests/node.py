"""Runs a release's pods as processes on loopback, with the real Triton and a real Prometheus."""

import os
import re
import subprocess
import sys
from collections import defaultdict
from contextlib import suppress
from dataclasses import dataclass, field
from itertools import count
from pathlib import Path

import httpx
import yaml
from servers import launch
from servers.process import TOOLS, Process, eventually, free_port

from .pods import containers_of

SHELFSIGHT = Path(sys.executable).with_name("shelfsight")


@dataclass
class Pod:
    """`ports` has the real one for each that the chart names. The first process is the one that is probed."""

    spec: dict
    ports: dict = field(default_factory=lambda: defaultdict(free_port))
    processes: list = field(default_factory=list)

    def address(self, name):
        (number,) = (port["containerPort"] for port in self.spec["ports"] if port["name"] == name)
        return f"127.0.0.1:{self.ports[number]}"

    def passes(self, probe):
        asked = self.spec[probe]["httpGet"]
        with suppress(httpx.TransportError):
            return httpx.get(f"http://{self.address(asked['port'])}{asked['path']}").is_success
        return False

    def ready(self):
        self.processes[0].wait_for(lambda: self.passes("readinessProbe"))
        return self

    def stop(self):
        assert [process.terminate() for process in self.processes] == [0] * len(self.processes)


class Node:
    def __init__(self, release, secrets, folder, stack):
        self.release, self.pods = release, []
        self._secrets, self._folder, self._stack, self._numbers = secrets, folder, stack, count()
        self._triton_port = free_port()

    def start(self, component):
        template = self.release.pods()[component]["spec"]
        pod, ahead = Pod(template["containers"][0]), len(template.get("initContainers", ()))
        pod.ports[8001] = self._triton_port
        containers = self._containers(component, pod)
        for container in containers[:ahead]:
            self._finish(container.command, container.env)
        for container in containers[ahead:]:
            log = self._folder / f"{container.spec['name']}-{next(self._numbers)}.log"
            if container.command[0] == "tritonserver":
                process = _triton(container, pod, log)
            else:
                process = Process([SHELFSIGHT, *container.command[1:]], log, env=container.env)
            pod.processes.append(self._stack.enter_context(process))
        self.pods.append(pod)
        self._list_targets()
        return pod

    def run(self, component, *command):
        """A job, or with a command, `kubectl exec`."""
        (container,) = self._containers(component, Pod({}))
        return self._finish(command or container.command, container.env)

    def start_prometheus(self):
        """As its operator would set it up from the ServiceMonitor and the PrometheusRule, but quicker."""
        endpoint, folder = self.release.all("ServiceMonitor")["metrics"]["spec"]["endpoints"][0], self._folder
        token = endpoint["authorization"]["credentials"]
        job = {
            "job_name": "serviceMonitor",
            "authorization": {"credentials": self._secrets[token["name"]][token["key"]].decode()},
            "file_sd_configs": [{"files": ["targets.yaml"]}],
            "relabel_configs": [
                {"target_label": one["targetLabel"], "replacement": one["replacement"]}
                for one in endpoint["relabelings"]
            ],
        }
        timing = {"scrape_interval": "2s", "evaluation_interval": "2s"}
        config = {"global": timing, "rule_files": ["rules.yaml"], "scrape_configs": [job]}
        (folder / "rules.yaml").write_text(yaml.safe_dump(self.release.all("PrometheusRule")["alerts"]["spec"]))
        (folder / "prometheus.yaml").write_text(yaml.safe_dump(config))
        port = free_port()
        command = [TOOLS / "prometheus/usr/bin/prometheus", f"--config.file={folder}/prometheus.yaml"]
        command += [f"--storage.tsdb.path={folder}/series", f"--web.listen-address=127.0.0.1:{port}"]
        self._stack.enter_context(Process(command, folder / "prometheus.log", port=port)).ready()
        client = self._stack.enter_context(httpx.Client(base_url=f"http://127.0.0.1:{port}", timeout=60))
        eventually(lambda: client.get("/-/ready").is_success)
        return client

    def _list_targets(self):
        targets = [pod.address("monitoring") for pod in self.pods if pod.spec["name"] != "triton"]
        (self._folder / "targets.new").write_text(yaml.safe_dump([{"targets": targets}]))
        (self._folder / "targets.new").replace(self._folder / "targets.yaml")

    def _containers(self, component, pod):
        service = self.release.all("Service")["triton"]
        triton = f"{service['metadata']['name']}:{service['spec']['ports'][0]['port']}"

        def on_loopback(text):
            text = re.sub(r"0\.0\.0\.0:(\d+)", lambda listen: f"127.0.0.1:{pod.ports[int(listen[1])]}", text)
            return text.replace(triton, f"127.0.0.1:{self._triton_port}")

        return list(containers_of(self.release, component, self._folder, self._secrets.get, on_loopback))

    def _finish(self, command, env):
        done = subprocess.run(
            [SHELFSIGHT, *command[1:]], env=os.environ | env, capture_output=True, text=True, timeout=300
        )
        assert not done.returncode, done.stdout + done.stderr
        return done


def _triton(container, pod, log):
    options = {"exit-on-error": "true", "allow-http": "true", "allow-metrics": "true"}
    options |= {"http-address": "127.0.0.1", "metrics-address": "127.0.0.1"}
    options |= {"http-port": pod.ports[8000], "grpc-port": pod.ports[8001], "metrics-port": pod.ports[8002]}
    options |= dict(flag.removeprefix("--").split("=", 1) for flag in container.command[1:])
    (folder := log.with_suffix("")).mkdir()
    return launch.triton(folder, options["model-repository"], options)
