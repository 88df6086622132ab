from contextlib import ExitStack

import pytest
from servers import launch
from servers.cluster import SHELFSIGHT, Cluster
from storm import Storm

from shelfsight.app.models_in_use import write_triton_repository


@pytest.fixture
def storm(tmp_path_factory, cluster_settings, kafka, redis, minio, triton):
    new = tmp_path_factory.mktemp
    with ExitStack() as stack:
        qdrant = stack.enter_context(launch.local_qdrant(new("qdrant"))).ready()
        link = stack.enter_context(launch.relay(new("link"), qdrant.port)).ready()
        cluster = Cluster(new("storm"), cluster_settings | {"qdrant": {"url": f"http://127.0.0.1:{link.port}"}}, stack)
        write_triton_repository(cluster.system(), triton.repository)
        servers = {"Kafka": kafka, "Redis": redis, "S3": minio, "Triton": triton, "Qdrant": qdrant, "link": link}
        yield stack.enter_context(Storm(cluster, servers))


@pytest.fixture
def calm(tmp_path_factory):
    """One process, with a Triton and an index of its own so that its sums are the same. It uses spare time only."""
    new = tmp_path_factory.mktemp
    with ExitStack() as stack:
        repository = new("models")
        triton = stack.enter_context(launch.triton(new("triton"), repository))
        qdrant = stack.enter_context(launch.local_qdrant(new("qdrant")))
        settings = {
            "data_dir": str(new("data")),
            "qdrant": {"url": f"http://127.0.0.1:{qdrant.ready().port}"},
            "triton": {"address": f"127.0.0.1:{triton.ready().port}"},
        }
        cluster = Cluster(new("calm"), settings, stack)
        write_triton_repository(cluster.system(), repository)
        cluster.client = cluster.start_as_one(program=("nice", SHELFSIGHT))
        yield cluster
