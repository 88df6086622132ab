"""From a request's credentials to its grant."""

import base64
import logging
import math
import time
from contextlib import suppress

from limits import RateLimitItemPerMinute
from limits.storage import MemoryStorage
from limits.strategies import FixedWindowRateLimiter

from shelfsight.core.errors import NoTokenError, OutageError, TooOftenError
from shelfsight.core.grants import UNLIMITED, Grant
from shelfsight.core.settings.access import AccessSettings
from shelfsight.records.tokens import Tokens

log = logging.getLogger(__name__)


class Gate:
    def __init__(self, settings: AccessSettings, tokens: Tokens) -> None:
        self._is_open = not settings.require_tokens
        self._tokens = tokens
        self._rate = RateLimitItemPerMinute(settings.requests_per_minute)
        self._limiter = FixedWindowRateLimiter(MemoryStorage())

    def admit(self, secret: str) -> Grant:
        """Counts as one of the token's requests."""
        if self._is_open:
            return UNLIMITED
        token_id, grant = self._check(secret)
        if not self._limiter.hit(self._rate, token_id):
            wait_s = math.ceil(self._limiter.get_window_stats(self._rate, token_id).reset_time - time.time())
            raise TooOftenError("token", f"past the limit of {self._rate.amount:,} requests a minute", max(wait_s, 1))
        return grant

    def confirm(self, secret: str) -> None:
        """For a stream that was admitted earlier."""
        if not self._is_open:
            self._check(secret)

    def _check(self, secret: str) -> tuple[str, Grant]:
        if not secret:
            raise NoTokenError("token", "none was given; send the header `Authorization: Bearer <token>`")
        try:
            return self._tokens.check(secret)
        except OutageError as error:
            # The cause names our servers, and this caller may be anybody.
            log.warning("tokens cannot be checked: %s", error)
            raise OutageError("tokens cannot be checked just now; try again") from None


def secret_in(authorization: str) -> str:
    """Label Studio can send a token only as the password of basic authentication.

    >>> secret_in("bearer abc"), secret_in("Basic YW55OmFiYw=="), secret_in("Basic ?"), secret_in("abc")
    ('abc', 'abc', '', '')
    """
    scheme, _, credentials = authorization.partition(" ")
    if scheme.lower() == "basic":
        with suppress(ValueError):
            return base64.b64decode(credentials).decode().partition(":")[2]
    return credentials.strip() if scheme.lower() == "bearer" else ""
