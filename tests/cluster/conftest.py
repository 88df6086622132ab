import sys
from contextlib import ExitStack
from pathlib import Path

import pytest
import yaml
from installation import Client
from servers.launch import S3_KEYS
from servers.process import Process, eventually, free_port

from shelfsight.app.models_in_use import write_triton_repository
from shelfsight.app.services import Service
from shelfsight.app.system import System
from shelfsight.core.settings import load_settings

SHELFSIGHT = Path(sys.executable).with_name("shelfsight")


class Cluster:
    """Services as separate processes, each started as an operator would: `shelfsight run NAME --config FILE`."""

    def __init__(self, folder, settings, stack):
        self.folder, self.config, self.settings, self.processes = folder, folder / "shelfsight.yaml", settings, {}
        self._stack = stack

    def system(self):
        self.config.write_text(yaml.safe_dump(self.settings))
        return System(load_settings(self.config))

    def start(self, replicas=1, services=tuple(Service)):
        system = self.system()
        for service in services:
            for replica in range(replicas):
                port, log = free_port(), self.folder / f"{service}-{replica}.log"
                command, env = (
                    [SHELFSIGHT, "run", service, "--config", self.config],
                    {"SHELFSIGHT_LISTEN": f"127.0.0.1:{port}"},
                )
                self.processes[service, replica] = self._stack.enter_context(Process(command, log, port=port, env=env))
        for process in self.processes.values():
            process.wait_for(lambda process=process: "INFO running" in process.output())
        ports = (self.processes.get((service, 0)) for service in (Service.QUERY, Service.INGEST))
        return Client(system, *(f"127.0.0.1:{process.port if process else free_port()}" for process in ports))

    def wait(self, check):
        def alive_and():
            for name, process in self.processes.items():
                assert process.child.poll() is None, f"{name} ended:\n{process.output()[-3000:]}"
            return check()

        return eventually(alive_and, 300, lambda: "\n".join(one.output()[-1500:] for one in self.processes.values()))


@pytest.fixture
def cluster(tmp_path, namespace, kafka, redis, triton, bucket, qdrant_url):
    settings = {
        "namespace": namespace,
        "kafka": kafka.settings.model_dump(),
        "redis": {"url": redis.url},
        "qdrant": {"url": qdrant_url},
        "triton": {"address": triton.address},
        "s3": {"bucket": bucket.bucket, "endpoint": bucket.endpoint, **S3_KEYS},
    }
    with ExitStack() as stack:
        cluster = Cluster(tmp_path, settings, stack)
        write_triton_repository(cluster.system(), triton.repository)
        yield cluster
