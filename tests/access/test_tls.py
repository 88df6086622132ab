import re
import ssl
from pathlib import Path

import grpc
import httpx
import pytest
from certificates import issue_certificates

from shelfsight.app.grpc_server import grpc_server
from shelfsight.app.services import Service
from shelfsight.app.system import System
from shelfsight.app.web_server import web_server
from shelfsight.core.errors import InputError
from shelfsight.core.settings import Settings, load_settings
from shelfsight.v1.query_pb2 import ListShelvesRequest
from shelfsight.v1.query_pb2_grpc import QueryServiceStub


def system_with(folder, tls):
    return System(Settings(data_dir=folder, listen="127.0.0.1:0", access={"tls": tls}))


def status_of(channel):
    with channel:
        return QueryServiceStub(channel).ListShelves.future(ListShelvesRequest(), timeout=120).code()


def test_both_servers_speak_only_tls_and_take_up_a_renewed_certificate(tmp_path):
    files = issue_certificates(tmp_path)
    system = system_with(tmp_path, files.server)

    def assert_trusted():
        credentials = grpc.ssl_channel_credentials(files.ca.read_bytes())
        assert status_of(grpc.secure_channel(address, credentials)) == grpc.StatusCode.OK
        answer = httpx.post(f"{page}api/session", verify=ssl.create_default_context(cafile=files.ca), timeout=120)
        assert "Secure" in answer.headers["set-cookie"]

    with grpc_server(system, [Service.QUERY]) as address, web_server(system) as page:
        assert_trusted()
        assert status_of(grpc.insecure_channel(address)) == grpc.StatusCode.UNAVAILABLE
        with pytest.raises(httpx.TransportError):
            httpx.get(page.replace("https:", "http:"))

        files.server["cert_file"].write_bytes(files.client["cert_file"].read_bytes())
        assert_trusted()
        issue_certificates(tmp_path)
        assert_trusted()


def test_a_bad_certificate_or_key_is_named(tmp_path):
    files = issue_certificates(tmp_path)
    (tmp_path / "der").write_bytes(ssl.PEM_cert_to_DER_cert(files.ca.read_text()))
    faults = {
        "absent: no such file": {"key_file": tmp_path / "absent"},
        "der: not a certificate or key in PEM": {"cert_file": tmp_path / "der"},
        "server.crt: not a certificate whose key is in": {"key_file": files.client["key_file"]},
    }

    for message, tls in faults.items():
        with pytest.raises(InputError, match=message), web_server(system_with(tmp_path, files.server | tls)):
            pass


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("redis: {url: 'redis://:hunter2@cache', tls: true}", "must begin with rediss://"),
        ("redis: {url: 'redis://:hunter2/x@cache'}", "as redis.password"),
        ("qdrant: {url: 'http://index', tls: true}", "must begin with https://"),
        ("qdrant: {url: 'https://me:hunter2@index'}", "cannot hold a user name or password"),
        ("triton: {address: a, tls: {cert_file: a}}", "both cert_file and key_file"),
    ],
)
def test_settings_that_would_drop_tls_or_show_a_password_are_refused(tmp_path, text, message):
    (tmp_path / "bad.yaml").write_text(text)

    with pytest.raises(InputError, match=message) as raised:
        load_settings(tmp_path / "bad.yaml")

    assert "hunter2" not in str(raised.value)


def test_the_manuals_settings_load(tmp_path):
    manual = (Path(__file__).parents[2] / "docs/security.md").read_text()
    (tmp_path / "settings.yaml").write_text("".join(re.findall(r"```yaml\n(.*?)```", manual, re.DOTALL)))

    settings = load_settings(tmp_path / "settings.yaml")

    assert all([settings.access.tls, settings.kafka.sasl, settings.redis.tls, settings.triton.tls])
