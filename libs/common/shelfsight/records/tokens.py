"""API tokens. They are one record, so that a wrong token costs no look-up, and only their digests are in it."""

import hashlib
import secrets
import time

from shelfsight.core.errors import InputError, NotFoundError, NoTokenError
from shelfsight.core.grants import Grant, Role
from shelfsight.core.names import clean_name, tidied
from shelfsight.core.ports import Blobs
from shelfsight.core.times import Clock, to_ms, to_timestamp
from shelfsight.core.updates import read, update
from shelfsight.v1.access_pb2 import Token, TokenList

FRESH_S = 1
"""How long a server may take to learn of a new or revoked token."""
_KEY = "access/tokens"
_ID_LENGTH = 12
_LONGEST_NAME = 100


class Tokens:
    def __init__(self, blobs: Blobs, clock: Clock) -> None:
        self._blobs = blobs
        self._clock = clock
        self._known: tuple[float, str, dict[str, Token]] = (-FRESH_S, "", {})

    def create(self, grant: Grant, lifetime_ms: int | None = None) -> tuple[Token, str]:
        """Returns its secret too, which cannot be had again."""
        name, secret = tidied(grant.name), f"shelfsight_{secrets.token_hex(32)}"
        if not (0 < len(name) <= _LONGEST_NAME and name.isprintable()):
            raise InputError("the token's name", f"expected 1 to {_LONGEST_NAME} printable characters")
        token = Token(
            digest=_digest(secret),
            name=name,
            company=clean_name(grant.company),
            stores=sorted(set(map(clean_name, grant.stores))),
            role=grant.role,
            created_at=to_timestamp(self._clock()),
            ends_at=None if lifetime_ms is None else to_timestamp(self._clock() + lifetime_ms),
        )
        update(self._blobs, _KEY, TokenList, lambda kept: kept.tokens.append(token))
        return token, secret

    def all(self) -> list[Token]:
        return list(read(self._blobs, _KEY, TokenList).tokens)

    def revoke(self, id_or_secret: str) -> Token:
        """It stays listed, so that the labels in its name can be traced."""

        def named(kept: TokenList) -> Token:
            for token in kept.tokens:
                if id_or_secret == id_of(token) or _digest(id_or_secret) == token.digest:
                    return token
            raise NotFoundError("token", "there is none such; `shelfsight tokens list` gives their ids")

        def end(kept: TokenList) -> None:
            if self.works(token := named(kept)):
                token.revoked = True
                token.ends_at.CopyFrom(to_timestamp(self._clock()))

        return named(update(self._blobs, _KEY, TokenList, end))

    def works(self, token: Token) -> bool:
        return not (token.revoked or (token.HasField("ends_at") and to_ms(token.ends_at) <= self._clock()))

    def check(self, secret: str) -> tuple[str, Grant]:
        """Returns the token's id, and what it grants."""
        token = self._by_digest().get(_digest(secret))
        if token is None:
            raise NoTokenError("token", "this server does not know it")
        if not self.works(token):
            raise NoTokenError("token", "it has been revoked" if token.revoked else "it has expired")
        return id_of(token), Grant(Role(token.role), token.name, token.company, tuple(token.stores))

    def _by_digest(self) -> dict[str, Token]:
        (read_s, version, tokens), now_s = self._known, time.monotonic()
        if now_s - read_s >= FRESH_S:
            stored = self._blobs.get(_KEY)
            if stored is None:
                version, tokens = "", {}
            elif stored.version != version:
                version, tokens = stored.version, {one.digest: one for one in TokenList.FromString(stored.value).tokens}
            self._known = now_s, version, tokens
        return tokens


def id_of(token: Token) -> str:
    return token.digest[:_ID_LENGTH]


def _digest(secret: str) -> str:
    """A secret has 256 random bits, so a slow hash would add nothing."""
    return hashlib.sha256(secret.strip().encode(errors="replace")).hexdigest()
