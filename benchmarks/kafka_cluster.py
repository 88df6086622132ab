"""Each service as its own process, on the servers of `make test-cluster`, and what those processes use."""

import subprocess
from collections.abc import Iterator, Mapping
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass
from pathlib import Path

import psutil
import yaml
from caller import SHELFSIGHT, Caller
from servers import fixtures, launch, process  # type: ignore[import-not-found]

from shelfsight.app.services import Service
from shelfsight.app.system import System
from shelfsight.core.settings import load_settings


@dataclass(frozen=True)
class Cluster:
    """`pids` is by the name of each service and server. `system` is for reading the records."""

    caller: Caller
    system: System
    pids: Mapping[str, int]

    def cpu_s(self) -> dict[str, float]:
        times = {name: [one.cpu_times() for one in _family(pid)] for name, pid in self.pids.items()}
        return {name: sum(one.user + one.system for one in own) for name, own in times.items()}

    def megabytes(self) -> dict[str, float]:
        """Proportional set sizes, which add up without counting a shared library twice."""
        return {name: sum(one.memory_full_info().pss for one in _family(pid)) / 1e6 for name, pid in self.pids.items()}


@contextmanager
def cluster(folder: Path, catalog: Path, *, triton: bool) -> Iterator[Cluster]:
    """Without `triton`, detect and embed run the models themselves. The pack shots have only just been imported."""

    def made(name: str) -> Path:
        (folder / name).mkdir(parents=True)
        return folder / name

    config, models = folder / "shelfsight.yaml", made("models")
    with ExitStack() as stack:
        servers = {
            "Kafka": stack.enter_context(launch.kafka(made("kafka"))),
            "Redis": stack.enter_context(launch.redis(made("redis"))),
            "MinIO": stack.enter_context(launch.minio(made("minio"))),
            "Qdrant stand-in": stack.enter_context(launch.local_qdrant(made("qdrant"))),
        }
        kafka, redis, minio, qdrant = (f"127.0.0.1:{server.ready().port}" for server in servers.values())
        fixtures.new_bucket(servers["MinIO"], "benchmark")
        settings = {
            "kafka": {"servers": kafka},
            "redis": {"url": f"redis://{redis}"},
            "s3": {"bucket": "benchmark", "endpoint": f"http://{minio}", **launch.S3_KEYS},
            "qdrant": {"url": f"http://{qdrant}"},
            "web": {"listen": "127.0.0.1:0"},
        }
        config.write_text(yaml.safe_dump(settings))
        if triton:
            subprocess.run([SHELFSIGHT, "triton-repository", models, "--config", config], check=True)
            servers["Triton"] = stack.enter_context(launch.triton(made("triton"), models))
            settings["triton"] = {"address": f"127.0.0.1:{servers['Triton'].ready().port}"}
            config.write_text(yaml.safe_dump(settings))

        addresses, services = {service: f"127.0.0.1:{process.free_port()}" for service in Service}, {}
        for service, address in addresses.items():
            command, log = [SHELFSIGHT, "run", service, "--config", config], folder / f"{service}.log"
            services[str(service)] = stack.enter_context(
                process.Process(command, log, env={"SHELFSIGHT_LISTEN": address})
            )
        for one in services.values():
            one.wait_for(lambda one=one: "INFO running" in one.output())
        subprocess.run([SHELFSIGHT, "catalog", "import", catalog, "--config", config], check=True)
        pids = {name: one.child.pid for name, one in (services | servers).items()}
        yield Cluster(Caller(addresses[Service.QUERY], addresses[Service.INGEST]), System(load_settings(config)), pids)


def _family(pid: int) -> list[psutil.Process]:
    """Triton runs each model in a process of its own."""
    return [psutil.Process(pid), *psutil.Process(pid).children(recursive=True)]
