"""Who may reach the API and the page."""

import re
from ipaddress import ip_address
from pathlib import Path
from typing import Annotated

from pydantic import AfterValidator, Field, SecretStr

from shelfsight.core.settings.section import Section
from shelfsight.core.settings.servers import WebAddress

LARGEST_REQUEST_BYTES = 64 * 2**20


def _with_port(listen: str) -> str:
    # An empty host would mean every interface, which should never happen by a slip.
    parts = re.fullmatch(r"(\[[0-9a-fA-F:.]+\]|[\w.-]+):([0-9]{1,5})", listen)
    if not parts or int(parts[2]) >= 2**16:
        raise ValueError("expected an address and a port, such as 127.0.0.1:8750")
    return listen


Listen = Annotated[str, AfterValidator(_with_port)]


def is_loopback(listen: str) -> bool:
    """
    >>> [is_loopback(one) for one in ("127.0.0.1:80", "[::1]:80", "localhost:80", "0.0.0.0:80", "shelves.example:80")]
    [True, True, True, False, False]
    """
    host = listen.rpartition(":")[0].strip("[]")
    try:
        return ip_address(host).is_loopback
    except ValueError:
        return host.lower() == "localhost"


class ServerTls(Section):
    cert_file: Path
    key_file: Path


class AccessSettings(Section):
    require_tokens: bool = False
    tls: ServerTls | None = None
    """For both the API and the page."""
    requests_per_minute: int = Field(default=30_000, ge=1)
    """For each token, on each server."""


class WebSettings(Section):
    listen: Listen = "127.0.0.1:8750"
    hosts: tuple[str, ...] = ()
    """Names by which browsers may reach the page, besides localhost and IP addresses."""
    blur_people: bool = True


class LabelStudioSettings(Section):
    url: WebAddress
    token: SecretStr
    company: str = "default"
    """Whose projects it holds. Where tokens are required, its photos are fetched for no other company."""
    photo_urls: tuple[WebAddress, ...] = ()
    """Other folders on the web that tasks' photos may be fetched from, such as a bucket's."""
