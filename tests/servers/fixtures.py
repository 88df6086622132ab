import os
import uuid
from types import SimpleNamespace

import pytest
from minio import Minio

from servers import launch
from shelfsight.core.settings.servers import KafkaSettings, S3Settings


@pytest.fixture
def namespace():
    return f"test-{uuid.uuid4().hex[:8]}"


@pytest.fixture(scope="session")
def kafka(tmp_path_factory):
    with launch.kafka(tmp_path_factory.mktemp("kafka")) as server:
        server.settings = KafkaSettings(servers=f"127.0.0.1:{server.port}", partitions=4, session_timeout_s=5)
        yield server.ready()


@pytest.fixture(scope="session")
def redis(tmp_path_factory):
    with launch.redis(tmp_path_factory.mktemp("redis")) as server:
        server.url = f"redis://127.0.0.1:{server.port}"
        yield server.ready()


@pytest.fixture(scope="session")
def minio(tmp_path_factory):
    with launch.minio(tmp_path_factory.mktemp("minio")) as server:
        yield server.ready()


@pytest.fixture
def bucket(minio, namespace):
    return new_bucket(minio, namespace).settings


@pytest.fixture(scope="session")
def triton(tmp_path_factory):
    repository = tmp_path_factory.mktemp("models")
    with launch.triton(tmp_path_factory.mktemp("triton"), repository) as server:
        server.repository, server.address = repository, f"127.0.0.1:{server.port}"
        yield server.ready()


@pytest.fixture
def qdrant_url(tmp_path_factory):
    if url := os.environ.get("SHELFSIGHT_TEST_QDRANT_URL"):
        yield url
        return
    with launch.local_qdrant(tmp_path_factory.mktemp("qdrant")) as server:
        yield f"http://127.0.0.1:{server.ready().port}"


@pytest.fixture
def cluster_settings(namespace, kafka, redis, triton, bucket, qdrant_url):
    return {
        "namespace": namespace,
        "kafka": kafka.settings.model_dump(exclude_none=True),
        "redis": {"url": redis.url},
        "qdrant": {"url": qdrant_url},
        "triton": {"address": triton.address},
        "s3": {"bucket": bucket.bucket, "endpoint": bucket.endpoint, **launch.S3_KEYS},
    }


def new_bucket(minio, name):
    address = f"127.0.0.1:{minio.port}"
    client = Minio(
        address,
        access_key=launch.S3_KEYS["access_key_id"],
        secret_key=launch.S3_KEYS["secret_access_key"],
        secure=False,
    )
    client.make_bucket(name)
    return SimpleNamespace(
        client=client, settings=S3Settings(bucket=name, endpoint=f"http://{address}", **launch.S3_KEYS)
    )
