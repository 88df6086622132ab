import socket

import httpx
import pytest

from shelfsight.app.system import System
from shelfsight.app.web_server import web_server
from shelfsight.core.errors import InputError
from shelfsight.core.settings import Settings
from shelfsight.core.settings.access import WebSettings


def system_with(folder, **web):
    return System(Settings(data_dir=folder).model_copy(update={"web": WebSettings(**web)}))


def test_the_page_listens_on_loopback_and_blurs_unless_told_otherwise():
    assert WebSettings().listen.startswith("127.0.0.1:")
    assert WebSettings().blur_people


def test_only_localhost_addresses_and_listed_names_are_answered(tmp_path):
    with web_server(system_with(tmp_path, listen="127.0.0.1:0", hosts=["Shelves.example"])) as address:
        hosts = (
            "localhost:1",
            "127.0.0.1",
            "[::1]:8750",
            "shelves.example:443",
            "other.example",
            "localhost.other.example",
        )
        answers = [httpx.get(f"{address}api/session", headers={"Host": host}) for host in hosts]

    assert [answer.status_code for answer in answers] == [200, 200, 200, 200, 403, 403]
    assert "web.hosts" in answers[-1].json()["error"]


@pytest.mark.parametrize(
    "headers",
    [
        {"Sec-Fetch-Site": "cross-site"},
        {"Sec-Fetch-Site": "same-site"},
        {"Origin": "http://other.example"},
        {"Origin": "null"},
    ],
)
def test_another_site_can_link_to_the_page_but_neither_read_nor_write(site, headers):
    assert site.web.get("/", headers=headers).status_code == 200
    assert site.web.get("api/default/products", headers=headers).status_code == 403
    assert site.web.post("api/guarded/products", json={"name": "Tea"}, headers=headers).status_code == 403
    assert not site.library.catalog.all("guarded")


def test_the_page_itself_may_write_and_cannot_be_framed(site):
    answer = site.web.post(
        "api/own/products", json={"name": "Tea"}, headers={"Origin": str(site.web.base_url).rstrip("/")}
    )

    assert answer.status_code == 200
    assert "frame-ancestors 'none'" in site.web.get("/").headers["Content-Security-Policy"]


def test_a_request_past_the_limit_is_refused_before_it_is_sent(site):
    with socket.create_connection(("127.0.0.1", site.web.base_url.port), timeout=60) as connection:
        connection.sendall(
            b"POST /api/default/frames/a/b HTTP/1.1\r\nHost: localhost\r\nContent-Length: 67108865\r\n\r\n"
        )
        assert b" 413 " in connection.recv(100)


@pytest.mark.parametrize("path", ["%2e%2e/products", "default/shelves/%2e%2e/x", "default/frames/a/b/%2e%2e/photo"])
def test_no_name_leads_out_of_its_folder(site, path):
    answer = site.web.get(f"api/{path}")

    assert answer.status_code in (400, 404)
    assert ".." in answer.json()["error"]


def test_an_address_that_cannot_be_used_names_the_setting(site, tmp_path):
    listen = f"127.0.0.1:{site.web.base_url.port}"
    with pytest.raises(InputError, match=r"web\.listen"), web_server(system_with(tmp_path, listen=listen)):
        pass
