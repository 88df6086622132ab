"""TLS and credentials on every server, and what `shelfsight doctor` says of them."""

import json
import ssl
import subprocess
import sys
from contextlib import ExitStack
from pathlib import Path
from types import SimpleNamespace

import grpc
import pytest
import urllib3
from certificates import issue_certificates
from minio import Minio
from scenes import Scene
from servers import secured
from servers.launch import S3_KEYS
from servers.process import Process, eventually, free_port
from servers.secured import PASSWORD

from shelfsight.adapters.redis_state import redis_client
from shelfsight.app.models_in_use import write_triton_repository
from shelfsight.app.system import System
from shelfsight.core.settings import load_settings
from shelfsight.v1 import ingest_pb2, ingest_pb2_grpc, query_pb2, query_pb2_grpc

pytestmark = pytest.mark.cluster

SHELFSIGHT = Path(sys.executable).with_name("shelfsight")
WRONG = "not-the-password"


@pytest.fixture(scope="module")
def site(tmp_path_factory):
    folder = tmp_path_factory.mktemp
    files, repository = issue_certificates(folder("certificates")), folder("models")
    write_triton_repository(System(load_settings().model_copy(update={"data_dir": folder("data")})), repository)
    tls = {"ca_file": files.ca, **files.client}
    with ExitStack() as stack:
        kafka = stack.enter_context(secured.kafka(folder("kafka"), files))
        triton = stack.enter_context(secured.triton(folder("triton"), files, repository))
        redis = stack.enter_context(secured.redis(folder("redis"), files))
        minio = stack.enter_context(secured.minio(folder("minio"), files))
        qdrant_port = stack.enter_context(secured.local_qdrant(files))
        secured.add_scram_user(kafka.ready())
        pool = urllib3.PoolManager(
            ssl_context=ssl.create_default_context(cafile=files.ca), retries=urllib3.Retry(8, status_forcelist=[503])
        )
        keys = dict(zip(("access_key", "secret_key"), S3_KEYS.values(), strict=True))
        Minio(f"127.0.0.1:{minio.ready().port}", http_client=pool, **keys).make_bucket("records")
        user = {"username": "tester", "password": PASSWORD}
        settings = {
            "listen": f"127.0.0.1:{free_port()}",
            "access": {"require_tokens": True, "tls": files.server},
            "kafka": {"servers": f"127.0.0.1:{kafka.port}", "partitions": 1, "tls": tls, "sasl": user},
            "redis": {"url": f"rediss://127.0.0.1:{redis.ready().port}", "tls": tls, **user},
            "qdrant": {"url": f"https://127.0.0.1:{qdrant_port}", "api_key": PASSWORD, "tls": tls},
            "triton": {"address": f"127.0.0.1:{triton.ready().port}", "token": PASSWORD, "tls": tls},
            "s3": {"bucket": "records", "endpoint": f"https://127.0.0.1:{minio.port}", "ca_file": files.ca, **S3_KEYS},
        }
        config = folder("config") / "shelfsight.yaml"
        config.write_text(json.dumps(settings, default=str))
        yield SimpleNamespace(config=config, settings=load_settings(config), files=files)


@pytest.fixture
def doctor(site, shelfsight, monkeypatch, caplog):
    """Gives what is not ok, by subject, with these settings overridden."""

    def run(**overrides):
        with monkeypatch.context() as patch:
            for name, value in overrides.items():
                patch.setenv(f"SHELFSIGHT_{name}", str(value))
            result = shelfsight("doctor", "--json", "--timeout", 120, "--config", site.config)
        found = [json.loads(line) for line in result.stdout.splitlines()]
        assert result.exit_code == any(one["level"] == "fault" for one in found)
        assert not any(secret in result.output + caplog.text for secret in (PASSWORD, WRONG))
        faults = [one for one in found if one["level"] == "fault"]
        return {
            one["subject"]: " ".join(
                f"{two['text']} {two['fix']}" for two in faults if two["subject"] == one["subject"]
            )
            for one in faults
        }

    return run


def test_a_frame_passes_every_stage_over_tls(site, doctor, tmp_path):
    create = [SHELFSIGHT, "tokens", "create", "tester", "--role", "admin", "--config", site.config]
    with Process([SHELFSIGHT, "run", "--config", site.config], tmp_path / "log") as services:
        token = subprocess.run(create, check=True, capture_output=True, text=True).stdout.strip()
        services.wait_for(lambda: "the page is at https://" in services.output())
        trust = grpc.ssl_channel_credentials(site.files.ca.read_bytes())
        credentials = grpc.composite_channel_credentials(trust, grpc.access_token_call_credentials(token))
        with grpc.secure_channel(site.settings.listen, credentials) as channel:
            frame = ingest_pb2.UploadFrameRequest(camera="leeds/cam", photo=Scene().photo())
            ingest_pb2_grpc.IngestServiceStub(channel).UploadFrame(frame)
            query = query_pb2_grpc.QueryServiceStub(channel)
            eventually(lambda: query.ListShelves(query_pb2.ListShelvesRequest()).shelves, 300, services.output)

            assert query.GetShelf(query_pb2.GetShelfRequest(shelf="leeds/cam")).state.places
    assert doctor() == {}
    assert not any(secret in services.output() for secret in (PASSWORD, token, S3_KEYS["secret_access_key"]))


def test_doctor_names_each_server_that_refuses_its_password(doctor):
    faults = doctor(KAFKA__SASL__PASSWORD=WRONG, REDIS__PASSWORD=WRONG, QDRANT__API_KEY=WRONG, TRITON__TOKEN=WRONG)
    faults |= doctor(S3__SECRET_ACCESS_KEY=WRONG, KAFKA__SASL__MECHANISM="PLAIN")

    causes = {"Kafka": "Authentication", "Redis": "password", "Qdrant": "401", "Triton": "restricted", "Storage": "403"}
    assert {subject: cause in faults[subject] for subject, cause in causes.items()} == dict.fromkeys(faults, True)


def test_no_server_is_trusted_whose_certificate_is_another_authoritys(doctor, tmp_path):
    stranger = issue_certificates(tmp_path).ca

    faults = doctor(**{f"{server}__TLS__CA_FILE": stranger for server in ("KAFKA", "REDIS", "QDRANT", "TRITON")})
    faults |= doctor(S3__CA_FILE=stranger)

    assert set(faults) == {"Kafka", "Redis", "Qdrant", "Triton", "Storage"}
    assert [subject for subject, text in faults.items() if "certificate" not in text.lower()] == []


def test_doctor_finds_a_forgetful_redis_too_few_brokers_and_a_model_that_triton_lacks(site, doctor, tmp_path):
    # ONNX's doc_string field: the same model, with another id.
    (tmp_path / "detector.onnx").write_bytes(site.settings.models.detector.read_bytes() + b"\x32\x01a")
    with redis_client(site.settings.redis) as redis:
        redis.config_set("appendonly", "no", "maxmemory-policy", "allkeys-lru")
        faults = doctor(KAFKA__REPLICATION_FACTOR=3, MODELS__DETECTOR=tmp_path / "detector.onnx")
        redis.config_set("appendonly", "yes", "maxmemory-policy", "noeviction")

    assert "appendonly yes" in faults["Redis"]
    assert "noeviction" in faults["Redis"]
    assert "replication_factor is 3" in faults["Kafka"]
    assert "unknown model" in faults["Triton"]
