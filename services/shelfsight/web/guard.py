"""Keeps other web sites out. A browser on this machine would otherwise carry their requests in."""

from collections.abc import Collection
from ipaddress import ip_address

from starlette.datastructures import Headers, MutableHeaders
from starlette.responses import JSONResponse
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from shelfsight.runtime.metrics import REQUESTS

_POLICY = (
    "default-src 'self'",
    "base-uri 'none'",
    "form-action 'self'",
    "frame-ancestors 'none'",
    # The browser then refuses to parse any string as markup, so a product's name can only ever be text.
    "require-trusted-types-for 'script'",
)
_HEADERS = {
    "Content-Security-Policy": "; ".join(_POLICY),
    "Cross-Origin-Resource-Policy": "same-origin",
    "Referrer-Policy": "same-origin",
    "X-Content-Type-Options": "nosniff",
    "Cache-Control": "no-cache",
}


class Guard:
    def __init__(self, app: ASGIApp, hosts: Collection[str]) -> None:
        self._app = app
        self._hosts = {"localhost", *map(str.lower, hosts)}

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        async def send_with_headers(message: Message) -> None:
            if message["type"] == "http.response.start":
                REQUESTS.labels("web", message["status"]).inc()
                for name, value in _HEADERS.items():
                    MutableHeaders(scope=message).setdefault(name, value)
                # Or a browser would show its last user's photos to the next.
                MutableHeaders(scope=message).add_vary_header("Cookie")
            await send(message)

        refusal = self._refusal(scope["path"], Headers(scope=scope))
        app = JSONResponse({"error": refusal}, 403) if refusal else self._app
        await app(scope, receive, send_with_headers)

    def _refusal(self, path: str, headers: Headers) -> str:
        host = _name_of(headers.get("host", ""))
        if host not in self._hosts and not _is_address(host):
            return f"this server does not answer to the name {host}; add it to the setting web.hosts"
        if path != "/" and _is_cross_site(headers):
            return "requests from other web sites are refused"
        return ""


def _name_of(host: str) -> str:
    """
    >>> _name_of("Shelves.example:8750"), _name_of("[::1]:8750")
    ('shelves.example', '::1')
    """
    return (host[1:].partition("]")[0] if host.startswith("[") else host.partition(":")[0]).lower()


def _is_address(host: str) -> bool:
    """Another site can point its own name at this machine, but cannot own an address of it."""
    try:
        ip_address(host)
    except ValueError:
        return False
    return True


def _is_cross_site(headers: Headers) -> bool:
    """Browsers send Sec-Fetch-Site only to localhost and over TLS. Programs send neither header."""
    if site := headers.get("sec-fetch-site"):
        return site not in ("same-origin", "none")
    return "origin" in headers and headers["origin"].partition("://")[2] != headers["host"]
