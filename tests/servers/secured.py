"""The same servers, each of which takes only TLS, and only its own credentials."""

import shutil
import ssl
import subprocess
import threading
from contextlib import contextmanager
from http.server import ThreadingHTTPServer

from cryptography.hazmat.primitives import serialization as forms
from qdrant_client import QdrantClient

from servers import launch, qdrant_over_http
from servers.process import TOOLS, Process, free_port

PASSWORD = "only-for-this-test"


def kafka(folder, files):
    """It asks for a client certificate and a password both. SCRAM's users are made once it is up."""
    (folder / "key-and-cert.pem").write_bytes(b"".join(_pkcs8(files.server)))
    login = "org.apache.kafka.common.security.{}LoginModule required {};".format
    plain = f'username="tester" password="{PASSWORD}" user_tester="{PASSWORD}"'
    properties = {
        "inter.broker.listener.name": "SASL_SSL",
        "listener.security.protocol.map": "SASL_SSL:SASL_SSL,CONTROLLER:PLAINTEXT",
        "sasl.enabled.mechanisms": "PLAIN,SCRAM-SHA-512",
        "sasl.mechanism.inter.broker.protocol": "PLAIN",
        "listener.name.sasl_ssl.plain.sasl.jaas.config": login("plain.Plain", plain),
        "listener.name.sasl_ssl.scram-sha-512.sasl.jaas.config": login("scram.Scram", ""),
        "listener.name.sasl_ssl.ssl.client.auth": "required",
        "ssl.keystore.type": "PEM",
        "ssl.keystore.location": folder / "key-and-cert.pem",
        "ssl.truststore.type": "PEM",
        "ssl.truststore.location": files.ca,
    }
    server = launch.kafka(folder, "SASL_SSL", properties)
    client = {name: value for name, value in properties.items() if name.startswith("ssl.")}
    client |= {"security.protocol": "SASL_SSL", "sasl.mechanism": "PLAIN"}
    client["sasl.jaas.config"] = login("plain.Plain", plain)
    (folder / "client.properties").write_text("".join(f"{name}={value}\n" for name, value in client.items()))
    return server


def add_scram_user(server):
    command = ["java", "-XX:TieredStopAtLevel=1", "-cp", f"{TOOLS}/kafka/*", "kafka.admin.ConfigCommand", "--alter"]
    command += ["--bootstrap-server", f"127.0.0.1:{server.port}"]
    command += ["--command-config", server.log.with_name("client.properties"), "--entity-type", "users"]
    command += ["--entity-name", "tester", "--add-config", f"SCRAM-SHA-512=[password={PASSWORD}]"]
    subprocess.run(command, check=True, capture_output=True)


def redis(folder, files):
    port = free_port()
    options = ["--bind", "127.0.0.1", "--port", 0, "--tls-port", port, "--tls-ca-cert-file", files.ca]
    options += ["--tls-cert-file", files.server["cert_file"], "--tls-key-file", files.server["key_file"]]
    options += ["--dir", folder, "--appendonly", "yes", "--appendfsync", "always"]
    options += ["--user", "default", "off", "--user", "tester", "on", f">{PASSWORD}", "~*", "+@all"]
    return Process([TOOLS / "cluster/bin/redis-server", *options], folder / "redis.log", port=port)


def minio(folder, files):
    (folder / "certs").mkdir()
    shutil.copy(files.server["cert_file"], folder / "certs/public.crt")
    shutil.copy(files.server["key_file"], folder / "certs/private.key")
    return launch.minio(folder)


def triton(folder, files, repository):
    options = {
        "grpc-use-ssl": 1,
        "grpc-use-ssl-mutual": 1,
        "grpc-root-cert": files.ca,
        "grpc-server-cert": files.server["cert_file"],
        "grpc-server-key": files.server["key_file"],
        "grpc-restricted-protocol": f"inference,metadata:token={PASSWORD}",
    }
    return launch.triton(folder, repository, options)


@contextmanager
def local_qdrant(files):
    """Yields its port. The key's header is the one that Qdrant documents."""

    class Handler(qdrant_over_http.Handler):
        def parse_request(self):
            if not super().parse_request():
                return False
            if self.headers["api-key"] != PASSWORD:
                self.send_error(401)
            return self.headers["api-key"] == PASSWORD

    context = ssl.create_default_context(ssl.Purpose.CLIENT_AUTH, cafile=files.ca)
    context.load_cert_chain(*files.server.values())
    context.verify_mode = ssl.CERT_REQUIRED
    with ThreadingHTTPServer(("127.0.0.1", 0), Handler) as server:
        server.socket = context.wrap_socket(server.socket, server_side=True)
        server.qdrant, server.lock = QdrantClient(":memory:"), threading.Lock()
        threading.Thread(target=server.serve_forever).start()
        try:
            yield server.server_port
        finally:
            server.shutdown()


def _pkcs8(pair):
    """Kafka reads a key in no other form."""
    key = forms.load_pem_private_key(pair["key_file"].read_bytes(), None)
    yield key.private_bytes(forms.Encoding.PEM, forms.PrivateFormat.PKCS8, forms.NoEncryption())
    yield pair["cert_file"].read_bytes()
