from contextlib import ExitStack

import pytest
from servers.cluster import Cluster

from shelfsight.app.models_in_use import write_triton_repository


@pytest.fixture
def cluster(tmp_path, cluster_settings, triton):
    with ExitStack() as stack:
        cluster = Cluster(tmp_path, cluster_settings, stack)
        write_triton_repository(cluster.system(), triton.repository)
        yield cluster
