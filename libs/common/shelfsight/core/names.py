"""Cameras and shelves are named company/store/name. The parts become folders, so they follow a folder's rules."""

import hashlib
import unicodedata
from dataclasses import dataclass

from shelfsight.core.errors import InputError

DEFAULT_COMPANY = "default"
_LONGEST_PART_BYTES = 120


@dataclass(frozen=True, order=True)
class Address:
    company: str
    store: str
    name: str

    @staticmethod
    def parse(text: str, company: str = DEFAULT_COMPANY) -> "Address":
        """
        >>> str(Address.parse("leeds/cam07"))
        'default/leeds/cam07'
        """
        parts = text.split("/")
        if len(parts) not in (2, 3):
            raise InputError(text or "(empty)", "expected store/name or company/store/name")
        return Address(*map(clean_name, [company, *parts][-3:]))

    @property
    def store_id(self) -> str:
        return f"{self.company}/{self.store}"

    def __str__(self) -> str:
        return f"{self.store_id}/{self.name}"


def tidied(text: str) -> str:
    """Without stray spaces, and with accents spelled one way."""
    return " ".join(unicodedata.normalize("NFC", text).split())


def clean_name(text: str) -> str:
    """A company's, store's, camera's or shelf's own name."""
    name = tidied(text)
    if not name or name.startswith(".") or not name.isprintable() or "/" in name or "\\" in name:
        raise InputError(text or "(empty)", "a name cannot be empty, begin with a dot, or hold a slash or control code")
    if len(name.encode()) > _LONGEST_PART_BYTES:
        raise InputError(name, f"a name is at most {_LONGEST_PART_BYTES} bytes")
    return name


def digest(*parts: str | bytes) -> str:
    """A short name that depends on these alone, and is safe in any key."""
    hashed = hashlib.sha256()
    for part in parts:
        data = part.encode(errors="surrogateescape") if isinstance(part, str) else part
        hashed.update(len(data).to_bytes(8))
        hashed.update(data)
    return hashed.hexdigest()[:20]
