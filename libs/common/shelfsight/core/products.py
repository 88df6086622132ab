"""Product ids are text. Two spellings of one barcode are one product."""

import re

from shelfsight.core.errors import InputError
from shelfsight.core.names import tidied

_BARCODE = re.compile(r"[0-9]{8}|[0-9]{12,14}")
_HALF_CHARACTER = re.compile("[\ud800-\udfff]")
_SPREADSHEET_NUMBER = re.compile(r"[0-9]([.,][0-9]+)?[eE]\+[0-9]+")


def clean_product_id(text: str) -> str:
    """Raises ValueError, with the cause, for text that cannot be an id."""
    product_id = tidied(text.replace("\0", ""))
    if not product_id:
        raise ValueError("a product has no name")
    if _HALF_CHARACTER.search(product_id):
        raise ValueError(f"the name {product_id!a} is not Unicode text")
    if _SPREADSHEET_NUMBER.fullmatch(product_id):
        raise ValueError(f"'{product_id}' is a barcode that a spreadsheet has rounded; restore its digits")
    return product_id


def checked_product_id(text: str) -> str:
    """For an id that was typed, and has no file to blame."""
    try:
        return clean_product_id(text)
    except ValueError as error:
        raise InputError("product", str(error)) from error


def product_key(product_id: str) -> str:
    """What ids are compared by.

    >>> product_key("044000031114") == product_key("0044000031114")
    True
    >>> product_key("007") == product_key("7")
    False
    """
    return product_id.zfill(14) if _BARCODE.fullmatch(product_id) else product_id
