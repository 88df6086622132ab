"""The compose file, as Docker Compose resolves it. No engine is needed, and no container starts."""

import json
import subprocess
from pathlib import Path
from urllib.parse import urlsplit

import pytest
import yaml
from servers.process import TOOLS

from shelfsight.app.services import Service

from .pods import loaded
from .rendering import PROMTOOL, ROOT

FOLDER = ROOT / "deploy/compose"
ENV = {"SERVERS_PASSWORD": "s" * 32, "METRICS_TOKEN": "m" * 32, "GRAFANA_PASSWORD": "g", "TRITON_IMAGE": "triton:test"}


def config(*files, env=ENV):
    options = [f"--file={FOLDER / name}" for name in ("compose.yaml", *files)]
    command = [TOOLS / "kubernetes/bin/docker-compose", *options, "--env-file=/dev/null", "config", "--format=json"]
    return subprocess.run(command, env=env, capture_output=True, text=True)


def services_of(*files):
    done = config(*files)
    assert not done.stderr
    return json.loads(done.stdout)["services"]


def settings_of(service):
    mounted = {volume["target"]: volume["source"] for volume in service["volumes"]}
    env = service["environment"]
    return loaded(service["command"], env | {"SHELFSIGHT_CONFIG": mounted[env["SHELFSIGHT_CONFIG"]]})


def test_every_service_loads_and_has_the_address_and_password_of_each_server():
    services = services_of()

    for name in (*Service, "models"):
        settings = settings_of(services[name])
        urls = (settings.redis.url.get_secret_value(), settings.qdrant.url, settings.s3.endpoint)
        urls += (f"//{settings.kafka.servers}", f"//{settings.triton.address}")
        assert [urlsplit(url).hostname for url in urls] == ["redis", "qdrant", "minio", "kafka", "triton"]
        assert {urlsplit(url).hostname for url in urls} <= services.keys()
        assert settings.redis.password.get_secret_value() == services["redis"]["command"][-1]
        assert services["triton"]["command"][-1].endswith(f":token={settings.triton.token.get_secret_value()}")
        assert (
            settings.s3.secret_access_key.get_secret_value() == services["minio"]["environment"]["MINIO_ROOT_PASSWORD"]
        )
        assert settings.qdrant.api_key.get_secret_value() in services["qdrant"]["environment"].values()


def test_only_loopback_is_published_and_every_mounted_file_exists():
    services = services_of().values()
    sources = {Path(one["source"]) for service in services for one in service["volumes"] if one["type"] == "bind"}

    assert {port["host_ip"] for service in services for port in service.get("ports", ())} == {"127.0.0.1"}
    assert {path.name for path in sources if not path.exists()} <= {"frames"}


@pytest.mark.parametrize("name", ENV)
def test_no_password_has_a_default(name):
    assert f"{name} is missing a value" in config(env=ENV | {name: ""}).stderr


def test_the_gpu_file_builds_tritons_image_and_tells_every_service():
    services = services_of("compose.gpu.yaml")

    assert services["triton"]["build"]["args"] == {"TRITON_IMAGE": "triton:test"}
    assert f" AS {services['triton']['build']['target']}\n" in (ROOT / "Dockerfile").read_text()
    assert all(settings_of(services[name]).triton.gpu for name in (*Service, "models"))


def test_prometheus_takes_its_configuration_and_scrapes_every_service():
    subprocess.run([PROMTOOL, "check", "config", "--syntax-only", FOLDER / "prometheus.yaml"], check=True)

    (job,) = yaml.safe_load((FOLDER / "prometheus.yaml").read_text())["scrape_configs"]
    (found,) = job["dns_sd_configs"]
    assert found["names"] == list(Service)
    assert settings_of(services_of()["query"]).monitoring.listen.endswith(f":{found['port']}")
