import shutil
import subprocess
import sys
import uuid
from pathlib import Path

from servers.process import TOOLS, Process, free_port

S3_KEYS = {"access_key_id": "shelfsight-test", "secret_access_key": "shelfsight-test-secret"}


def kafka(folder, protocol="PLAINTEXT", extra=None):
    port, controller = free_port(), free_port()
    properties = {
        "process.roles": "broker,controller",
        "node.id": 1,
        "listeners": f"{protocol}://127.0.0.1:{port},CONTROLLER://127.0.0.1:{controller}",
        "advertised.listeners": f"{protocol}://127.0.0.1:{port}",
        "controller.listener.names": "CONTROLLER",
        "controller.quorum.voters": f"1@127.0.0.1:{controller}",
        "log.dirs": folder / "log",
        "auto.create.topics.enable": "false",
        "offsets.topic.replication.factor": 1,
        "offsets.topic.num.partitions": 1,
        "group.initial.rebalance.delay.ms": 0,
        "group.min.session.timeout.ms": 1000,
    } | (extra or {})
    (folder / "server.properties").write_text("".join(f"{name}={value}\n" for name, value in properties.items()))
    java = ["java", "-Xmx512m", "-XX:TieredStopAtLevel=1", "-XX:+UseSerialGC", "-cp", f"{TOOLS}/kafka/*"]
    format_storage = ["kafka.tools.StorageTool", "format", "-t", uuid.uuid4().hex[:21] + "A", "-c"]
    subprocess.run([*java, *format_storage, folder / "server.properties"], check=True, capture_output=True)
    return Process([*java, "kafka.Kafka", folder / "server.properties"], folder / "kafka.log", port=port)


def redis(folder):
    port = free_port()
    options = ["--bind", "127.0.0.1", "--port", port, "--dir", folder, "--appendonly", "yes", "--appendfsync", "always"]
    return Process([TOOLS / "cluster/bin/redis-server", *options], folder / "redis.log", port=port)


def minio(folder, env=None):
    port = free_port()
    quiet = {"MINIO_UPDATE": "off", "MINIO_BROWSER": "off", "MINIO_CALLHOME_ENABLE": "off"}
    keys = {"MINIO_ROOT_USER": S3_KEYS["access_key_id"], "MINIO_ROOT_PASSWORD": S3_KEYS["secret_access_key"]}
    command = [TOOLS / "cluster/bin/minio", "server", folder / "data", "--address", f"127.0.0.1:{port}"]
    command += ["--certs-dir", folder / "certs"]
    return Process(command, folder / "minio.log", port=port, env=quiet | keys | (env or {}))


def triton(folder, repository, extra=None):
    """NVIDIA's wheel has only the Python backend, so a short stand-in runs the ONNX files."""
    (home,) = TOOLS.glob("triton/lib/*/site-packages/pytriton/tritonserver")
    if not (home / "backends/python/triton_python_backend_stub").exists():
        shutil.copy(home / "python_backend_stubs/3.11/triton_python_backend_stub", home / "backends/python")
    backends = folder / "backends"
    shutil.copytree(Path(__file__).with_name("triton_backend"), backends / "onnxruntime")
    (backends / "python").symlink_to(home / "backends/python")
    port = free_port()
    options = {
        "model-repository": repository,
        "backend-directory": backends,
        "model-control-mode": "poll",
        "repository-poll-secs": 1,
        "exit-on-error": "false",
        "grpc-address": "127.0.0.1",
        "grpc-port": port,
        "allow-http": "false",
        "allow-metrics": "false",
    } | (extra or {})
    command = [home / "bin/tritonserver", *(f"--{name}={value}" for name, value in options.items())]
    return Process(command, folder / "triton.log", port=port, env={"PATH": f"{TOOLS}/triton/bin:/usr/bin:/bin"})


def local_qdrant(folder):
    port = free_port()
    return Process([sys.executable, Path(__file__).with_name("qdrant_over_http.py"), port], folder / "log", port=port)


def relay(folder, to_port):
    port = free_port()
    return Process([sys.executable, Path(__file__).with_name("relay.py"), port, to_port], folder / "log", port=port)
