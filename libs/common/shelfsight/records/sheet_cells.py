"""The values in a spreadsheet's cells, read and written so that text stays text."""

import csv
import io
import re
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass

from shelfsight.core.names import tidied
from shelfsight.core.products import clean_product_id

_FORMULA = re.compile(r"\s*[=+\-@]")


@dataclass(frozen=True)
class SheetRow:
    """`number` is the one that a spreadsheet shows. Its methods raise ValueError, with the cause."""

    number: int
    cells: Mapping[str, object]
    fault: str

    def text(self, field: str) -> str:
        if self.fault:
            raise ValueError(self.fault)
        cell = self.cells.get(field, "")
        text = tidied(str(int(cell) if isinstance(cell, float) and cell.is_integer() else cell))
        return text[1:] if text.startswith("'") and _FORMULA.match(text, 1) else text

    def product_id(self, field: str) -> str:
        text, cell = self.text(field), self.cells.get(field, "")
        if not any(map(str.isalnum, text)):
            raise ValueError("it has no product id")
        if not isinstance(cell, str) and (not text.isdecimal() or len(text) > 15 or _lacks_a_zero(text)):
            raise ValueError(f"the spreadsheet has changed the id {text}; format the column as text, and type it again")
        return clean_product_id(text)

    def count(self, field: str, most: int, usual: int | None = None) -> int:
        if not (text := self.text(field)) and usual is not None:
            return usual
        match = re.fullmatch(r"\+?([0-9]{1,9})([.,]0{0,2})?", text)
        if not match or not 1 <= int(match[1]) <= most:
            raise ValueError(f"{field} is '{text}', and must be a whole number from 1 to {most:,}")
        return int(match[1])


def write_csv(header: Sequence[str], rows: Iterable[Iterable[object]]) -> bytes:
    """A quote mark keeps text such as `=1+1` from being run, and the byte-order mark tells Excel that it is UTF-8."""
    text = io.StringIO()
    writer = csv.writer(text)
    writer.writerow(header)
    writer.writerows(
        (f"'{one}" if isinstance(one, str) and _FORMULA.match(one) else one for one in row) for row in rows
    )
    return text.getvalue().encode("utf-8-sig")


def _lacks_a_zero(digits: str) -> bool:
    """Eleven digits whose last is a barcode's check digit."""
    return len(digits) == 11 and sum(int(one) * (3 if place % 2 else 1) for place, one in enumerate(digits)) % 10 == 0
