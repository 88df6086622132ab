"""Takes secrets out of text. shelfsight's own messages hold none, but a library's may."""

import re
from collections.abc import Callable, Iterator, Mapping
from functools import partial
from urllib.parse import unquote

from pydantic import BaseModel, SecretStr

_API_TOKEN = r"shelfsight_[0-9a-f]{64}"
_SHORTEST_SECRET = 6
"""Masking a shorter one would blot out ordinary words, and so give it away."""


def masking(settings: BaseModel) -> Callable[[str], str]:
    secrets = {secret for secret in _secrets_in(settings.model_dump()) if len(secret) >= _SHORTEST_SECRET}
    longest_first = map(re.escape, sorted(secrets, key=len, reverse=True))
    return partial(re.compile("|".join([_API_TOKEN, *longest_first])).sub, "***")


def _secrets_in(value: object) -> Iterator[str]:
    if isinstance(value, Mapping):
        for inner in value.values():
            yield from _secrets_in(inner)
    elif isinstance(value, SecretStr):
        yield value.get_secret_value()
        if in_url := re.match(r"\w+://[^:/]*:(.*)@", value.get_secret_value()):
            yield from (in_url[1], unquote(in_url[1]))
