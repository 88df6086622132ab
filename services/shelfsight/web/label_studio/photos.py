"""Fetches tasks' photos. A task can name any address, so only those that the settings allow are asked."""

import re

import httpx

from shelfsight.core.errors import InputError, OutageError
from shelfsight.core.settings.access import LabelStudioSettings
from shelfsight.vision.photos import check_size

_TIMEOUT_S = 30
_MOST_REDIRECTS = 3
_PHOTO_PATHS = ("/data/", "/storage-data/", "/tasks/")
"""Where Label Studio serves uploads, local files and cloud storage. The token is not spent on the rest of its API."""


def fetch_photo(settings: LabelStudioSettings, address: str) -> bytes:
    home, source = settings.url.rstrip("/"), unsigned(address)
    try:
        with httpx.Client(timeout=_TIMEOUT_S) as client:
            url = httpx.URL(home + address if address.startswith("/") else address)
            for _ in range(_MOST_REDIRECTS + 1):
                with client.stream("GET", url, headers=_headers(client, settings, url)) as response:
                    if not response.next_request:
                        return _content(response, source)
                    url = response.next_request.url
    except httpx.InvalidURL as error:
        raise InputError(source, f"not an address: {error}") from None
    except httpx.HTTPError as error:
        raise OutageError(f"{source}: {error}") from None
    raise InputError(source, "it redirects too often")


def unsigned(address: str) -> str:
    """Fit for a log: a bucket's address may carry a signature that opens the photo.

    >>> unsigned("https://me:secret@photos.example/a.jpg?X-Amz-Signature=secret")
    'https://photos.example/a.jpg'
    """
    return re.sub(r"(?<=//)[^/]*@", "", address.partition("?")[0][:2000])[:200]


def _headers(client: httpx.Client, settings: LabelStudioSettings, url: httpx.URL) -> dict[str, str]:
    if _is_under(url, [settings.url.rstrip("/") + path for path in _PHOTO_PATHS]):
        return {"Authorization": _authorization(client, settings)}
    if _is_under(url, settings.photo_urls):
        return {}
    raise InputError(unsigned(str(url)), "not under label_studio.url or label_studio.photo_urls")


def _is_under(url: httpx.URL, beginnings: list[str] | tuple[str, ...]) -> bool:
    return ".." not in re.split(r"[/\\;]", url.path) and any(
        (url.scheme, url.netloc) == (allowed.scheme, allowed.netloc)
        and url.path.startswith(f"{allowed.path.rstrip('/')}/")
        for allowed in map(httpx.URL, beginnings)
    )


def _authorization(client: httpx.Client, settings: LabelStudioSettings) -> str:
    """A personal access token is a JWT, which must first be traded for a short-lived one. A legacy token is not."""
    token = settings.token.get_secret_value()
    if "." not in token:
        return f"Token {token}"
    response = client.post(f"{settings.url.rstrip('/')}/api/token/refresh/", json={"refresh": token})
    if not response.is_success:
        raise InputError("label_studio.token", f"Label Studio refused it ({response.status_code})")
    return f"Bearer {response.json()['access']}"


def _content(response: httpx.Response, source: str) -> bytes:
    if not response.is_success:
        raise InputError(source, f"its server answered {response.status_code} {response.reason_phrase}")
    photo = bytearray()
    for chunk in response.iter_bytes():
        photo += chunk
        check_size(len(photo), source)
    return bytes(photo)
