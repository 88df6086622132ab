"""Making and revoking tokens, signing in, and the limits on callers."""

import json
import socket

import grpc
import httpx
import pytest
from entrances import knock
from grpc_health.v1 import health_pb2, health_pb2_grpc
from grpc_reflection.v1alpha import reflection_pb2, reflection_pb2_grpc
from secured_site import SecuredSite

from shelfsight.core.errors import InputError, OutageError
from shelfsight.core.settings import Settings, load_settings
from shelfsight.core.settings.masking import masking
from shelfsight.v1.ingest_pb2 import UploadFrameRequest
from shelfsight.v1.query_pb2 import RecognizeRequest, StreamChangesRequest


@pytest.fixture(scope="module")
def site(tmp_path_factory):
    with SecuredSite(tmp_path_factory.mktemp("tokens")) as site:
        site.keys = site.issue(reader=("read", "acme"), camera=("upload", "acme"))
        yield site


def bearer(token):
    return {"authorization": f"Bearer {token}"}


@pytest.mark.parametrize("address", ["0.0.0.0:8750", "[::]:8750", "192.0.2.1:8750", "localhost.example:8750"])
@pytest.mark.parametrize("setting", ["SHELFSIGHT_LISTEN", "SHELFSIGHT_WEB__LISTEN"])
def test_settings_with_any_address_but_loopback_load_only_with_tokens(monkeypatch, setting, address):
    monkeypatch.setenv(setting, address)
    with pytest.raises(InputError, match=r"set access\.require_tokens"):
        load_settings()

    monkeypatch.setenv("SHELFSIGHT_ACCESS__REQUIRE_TOKENS", "true")
    assert address in (load_settings().listen, load_settings().web.listen)


@pytest.mark.parametrize("address", ["8750", ":8750", "localhost", "localhost:70000"])
def test_an_address_needs_its_host_and_its_port(monkeypatch, address):
    monkeypatch.setenv("SHELFSIGHT_LISTEN", address)

    with pytest.raises(InputError, match="listen: expected an address and a port"):
        load_settings()


def test_a_token_works_when_create_returns_is_stored_nowhere_and_ends_with_its_stream(site, shelfsight):
    folder = site.system.settings.data_dir

    def tokens(*arguments):
        return shelfsight("tokens", *arguments, "--data-dir", folder).stdout.strip()

    def listed():
        return json.loads(tokens("list", "--json").splitlines()[-1])

    secret = tokens("create", "Night shift", "--role", "label", "--company", "acme", "--store", " York", "--days", "2")
    stream = site.query.StreamChanges(StreamChangesRequest(), metadata=list(bearer(secret).items()), timeout=120)
    session = site.web.get("api/session", headers=bearer(secret)).json()

    assert session == {"name": "Night shift", "role": "label", "companies": ["acme"], "stores": ["York"]}
    assert listed()["state"] == "working"
    assert not any(secret[11:].encode() in path.read_bytes() for path in folder.rglob("*") if path.is_file())
    assert not stream.done()

    tokens("revoke", listed()["id"])

    assert site.web.get("api/session", headers=bearer(secret)).status_code == 401
    assert (stream.code(), stream.details()) == (grpc.StatusCode.UNAUTHENTICATED, "token: it has been revoked")
    assert listed()["state"] == "revoked"


@pytest.mark.parametrize("options", [("--company", ""), ("--store", ""), ("--store", "acme/york")])
def test_an_empty_or_bad_name_never_makes_a_wider_token(tmp_path, shelfsight, options):
    assert shelfsight("tokens", "create", "a", "--role", "read", *options, "--data-dir", tmp_path).exit_code == 1
    assert not shelfsight("tokens", "list", "--data-dir", tmp_path).stdout


def test_signing_in_sets_a_cookie_that_scripts_and_other_sites_cannot_use(site):
    with httpx.Client(base_url=site.web.base_url, timeout=120) as browser:
        assert [browser.get(path).status_code for path in ("/", "static/logo.svg", "unknown")] == [200, 200, 401]
        assert browser.post("api/session", headers=bearer(site.keys.camera)).status_code == 403
        foreign = {"Origin": "http://other.example"}
        assert browser.post("api/session", headers=bearer(site.keys.reader) | foreign).status_code == 403

        cookie = browser.post("api/session", headers=bearer(site.keys.reader)).headers["set-cookie"]

        assert {"HttpOnly", "SameSite=strict"} <= set(cookie.split("; "))
        assert browser.get("api/acme/shelves").status_code == 200
        assert browser.get("api/acme/shelves", headers=foreign).status_code == 403
        browser.delete("api/session")
        assert browser.get("api/acme/shelves").status_code == 401


def test_health_needs_no_token_and_reflection_needs_any(site):
    with grpc.insecure_channel(site.address) as channel:
        reflect = reflection_pb2_grpc.ServerReflectionStub(channel).ServerReflectionInfo
        request = reflection_pb2.ServerReflectionRequest(list_services="")

        assert health_pb2_grpc.HealthStub(channel).Check(health_pb2.HealthCheckRequest()).status == 1
        assert reflect(iter([request])).code() == grpc.StatusCode.UNAUTHENTICATED
        assert next(reflect(iter([request]), metadata=list(bearer(site.keys.camera).items()))).list_services_response


def test_a_stranger_is_refused_before_the_body_is_read(site):
    with socket.create_connection(("127.0.0.1", site.web.base_url.port), timeout=60) as connection:
        connection.sendall(b"POST /api/acme/products HTTP/1.1\r\nHost: localhost\r\nContent-Length: 9000000\r\n\r\n")
        assert b" 401 " in connection.recv(100)


def test_a_request_past_the_size_limit_is_refused(site):
    request = RecognizeRequest(photo=bytes(64 * 2**20))

    refusal = site.query.Recognize.future(request, metadata=list(bearer(site.keys.reader).items())).exception()

    assert refusal.code() == grpc.StatusCode.RESOURCE_EXHAUSTED
    assert str(64 * 2**20) in refusal.details()


def test_two_thousand_cameras_may_call_at_once_with_one_token(site):
    metadata = list(bearer(site.keys.camera).items())
    requests = (UploadFrameRequest(camera=f"york/{number}", photo=b"not a photo") for number in range(2000))

    calls = [site.ingest.UploadFrame.future(request, metadata=metadata, timeout=300) for request in requests]

    assert {call.details().partition(" JPEG")[0] for call in calls} == {"photo: not a"}


def test_a_token_past_its_rate_is_told_how_long_to_wait_and_others_go_on(tmp_path):
    with SecuredSite(tmp_path, requests_per_minute=5) as site:
        keys = site.issue(busy=("read", "acme"), calm=("read", "acme"))

        pages = [site.web.get("api/acme/shelves", headers=bearer(keys.busy)) for _ in range(6)]
        calls = [knock(site, "ListShelves", {}, keys.busy)[0] for _ in range(6)]

        assert [page.status_code for page in pages] == [200] * 5 + [429]
        assert 1 <= int(pages[-1].headers["Retry-After"]) <= 60
        assert "limit of 5 requests a minute" in pages[-1].json()["error"]
        assert calls == [200] * 5 + ["RESOURCE_EXHAUSTED"]
        assert knock(site, "ListShelves", {}, keys.calm)[0] == 200


def test_nobody_is_admitted_while_the_tokens_cannot_be_read(site, monkeypatch):
    read = site.system.blobs.get

    def away(key):
        if key.startswith("access/"):
            raise OutageError("S3 bucket private-name: away")
        return read(key)

    monkeypatch.setattr(site.system.blobs, "get", away)
    monkeypatch.setattr("shelfsight.records.tokens.FRESH_S", 0)

    answer = site.web.get("api/acme/shelves", headers=bearer(site.keys.reader))

    assert answer.status_code == 503
    assert "private-name" not in answer.text


def test_every_secret_is_masked(site):
    hook = {"url": "https://hooks.example/T0KEN", "secret": "sixteen bytes or more"}
    mask = masking(Settings(redis={"url": "redis://:p%40ssword@cache"}, findings={"webhooks": {"a": hook}}))

    assert mask(f"p@ssword, {hook['url']}, {hook['secret']}, {site.keys.reader}, cache") == "***, " * 4 + "cache"
