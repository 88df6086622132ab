"""Pages of a list that is always in one order. A token holds the last item's place in that order."""

import base64
import itertools
from collections.abc import Callable, Iterable
from typing import TypeVar

from shelfsight.core.errors import InputError

_USUAL_SIZE, _LARGEST_SIZE = 100, 1000

Item = TypeVar("Item")


def place_in(token: str) -> str:
    try:
        return base64.b64decode(token, altchars="-_", validate=True).decode()
    except ValueError as error:
        raise InputError("page_token", "not a token that this service gave") from error


def page_of(items: Iterable[Item], size: int, place_of: Callable[[Item], str]) -> tuple[list[Item], str]:
    if size < 0:
        raise InputError("page_size", "cannot be negative")
    size = min(size or _USUAL_SIZE, _LARGEST_SIZE)
    page = list(itertools.islice(items, size + 1))
    token = base64.urlsafe_b64encode(place_of(page[size - 1]).encode()).decode() if len(page) > size else ""
    return page[:size], token
