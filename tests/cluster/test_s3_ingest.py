"""Frames from a bucket, by polling and by MinIO's own notifications through Kafka."""

import pytest
from minio.notificationconfig import NotificationConfig, QueueConfig
from scenes import Scene, file_name
from servers import launch
from servers.fixtures import new_bucket

from shelfsight.adapters.s3_blobs import S3Blobs
from shelfsight.app.services import Service

pytestmark = pytest.mark.cluster

KEY = f"cameras/acme/Leeds + York/полка 1/{file_name(0)}"


def watch(cluster, bucket, poll_s):
    source = {"bucket": bucket.bucket, "endpoint": bucket.endpoint, "prefix": "cameras", **launch.S3_KEYS}
    cluster.settings["ingest"] = {"s3": source, "poll_s": poll_s}
    return cluster.start(services=[Service.INGEST])


def taken(client):
    """The cameras that the ingest stage has handled a frame of."""
    return client.system.state.keys("views")


def test_polling(cluster, minio, namespace):
    bucket = new_bucket(minio, f"{namespace}-frames").settings
    client, files = watch(cluster, bucket, 0.2), S3Blobs(bucket)

    files.put(f"elsewhere/leeds/cam/{file_name(0)}", Scene().photo())
    files.put(KEY, Scene().photo())

    assert cluster.wait(lambda: taken(client)) == ["views/acme/Leeds + York/полка 1"]


def test_notifications(cluster, kafka, namespace, tmp_path):
    target = {
        "ENABLE": "on",
        "BROKERS": kafka.settings.servers,
        "TOPIC": f"{namespace}.notifications",
        "VERSION": "3.6.0",
    }
    env = {f"MINIO_NOTIFY_KAFKA_{name}_TEST": value for name, value in target.items()}
    # MinIO waits a minute before it looks again for a topic that was not there.
    topic_maker = cluster.system().bus
    topic_maker.start({}, print)
    topic_maker.stop()
    with launch.minio(tmp_path, env) as notifying:
        bucket = new_bucket(notifying.ready(), "frames")
        client = watch(cluster, bucket.settings, 3600)
        queue = QueueConfig(events=["s3:ObjectCreated:*"], queue="arn:minio:sqs::TEST:kafka")
        bucket.client.set_bucket_notification("frames", NotificationConfig(queue_config_list=[queue]))

        S3Blobs(bucket.settings).put(KEY, Scene().photo())

        assert cluster.wait(lambda: taken(client)) == ["views/acme/Leeds + York/полка 1"]
        assert not client.library.dead_letters.all()
