"""Tables as a spreadsheet saves them: CSV with any usual separator, and XLSX."""

import csv
import io
import re
import zipfile
import zlib
from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path

from python_calamine import CalamineError, CalamineWorkbook

from shelfsight.core.errors import InputError
from shelfsight.core.names import tidied
from shelfsight.records.sheet_cells import SheetRow

LARGEST_FILE_BYTES = 32 * 2**20
_LARGEST_UNPACKED_BYTES = 256 * 2**20
_MOST_CELLS = 10_000_000
_FILLED_CELL = re.compile(rb'<c r="([A-Z]{1,3})([0-9]{1,7})"[^>/]*>')
_HEADER_WITHIN_ROWS = 50
_TOTALS = ("total", "totals", "grandtotal", "sum")
_SEPARATORS = ",;\t|"
_WORKBOOKS = (b"PK\x03\x04", b"\xd0\xcf\x11\xe0")

Columns = Mapping[str, Sequence[Sequence[str]]]
"""For each field, its headings in tiers. An earlier tier wins, and two columns of one tier are ambiguous."""


class BadRowsError(InputError):
    """Nothing of the file has been used."""

    def __init__(self, source: str, faults: Sequence[str]) -> None:
        more = f" (and {len(faults) - 3:,} more)" * (len(faults) > 3)
        super().__init__(source, "; ".join(faults[:3]) + more)
        self.faults = list(faults)


def read_file(path: Path) -> bytes:
    """No further than is needed to tell that it is too large."""
    with path.open("rb") as file:
        return file.read(LARGEST_FILE_BYTES + 1)


def check_size(data: bytes, source: str) -> None:
    if len(data) > LARGEST_FILE_BYTES:
        raise InputError(source, f"larger than the limit of {LARGEST_FILE_BYTES // 2**20} MiB")


def read_sheet(data: bytes, source: str, columns: Columns, required: str) -> list[SheetRow]:
    """The rows under the header, which is the early row that names the most fields, `required` among them."""
    check_size(data, source)
    tables = _worksheets(data, source) if data.startswith(_WORKBOOKS) else _separated(data, source)
    headers = [
        (len(found), -number, table, number)
        for table in tables
        for number, cells in enumerate(table[:_HEADER_WITHIN_ROWS])
        if required in (found := _fields_in(cells, columns))
    ]
    if not headers:
        names = ", ".join(name for tier in columns[required] for name in tier)
        raise InputError(source, f"no header row with a column called one of: {names}")
    *_, table, number = max(headers, key=lambda header: header[:2])
    header, places = table[number], {}
    for field, own in _fields_in(header, columns).items():
        if len(own) > 1:
            rivals = " and ".join(f"'{tidied(str(header[place]))}'" for place in own)
            raise InputError(source, f"{rivals} could each be the column '{columns[field][0][0]}'; give one that name")
        places[field] = own[0]
    rows = [
        SheetRow(
            row_number,
            {field: cells[place] for field, place in places.items() if place < len(cells)},
            _fault_in(cells, header),
        )
        for row_number, cells in enumerate(table[number + 1 :], number + 2)
        if _has_text(cells) and cells != header
    ]
    if rows and _plain(str(table[rows[-1].number - 1][0])) in _TOTALS:
        rows.pop()
    if not rows:
        raise InputError(source, "it has a header and no rows")
    return rows


def _worksheets(data: bytes, source: str) -> list[Sequence[Sequence[object]]]:
    try:
        if data.startswith(b"PK"):
            _check_extent(data, source)
        workbook = CalamineWorkbook.from_filelike(io.BytesIO(data))
        return [
            workbook.get_sheet_by_name(name, load_merged_cells=False).to_python(skip_empty_area=False)
            for name in workbook.sheet_names
        ]
    except (CalamineError, zipfile.BadZipFile, zlib.error, EOFError, RuntimeError, ValueError) as error:
        raise InputError(source, f"not a workbook that can be read ({error})") from error


def _check_extent(data: bytes, source: str) -> None:
    """The reader makes room for every cell up to the furthest that is filled, and dies if there is not enough."""
    with zipfile.ZipFile(io.BytesIO(data)) as archive:
        if sum(part.file_size for part in archive.infolist()) > _LARGEST_UNPACKED_BYTES:
            raise InputError(source, f"it unpacks past the limit of {_LARGEST_UNPACKED_BYTES // 2**20} MiB")
        for name in (name for name in archive.namelist() if name.startswith("xl/worksheets/")):
            cells = _FILLED_CELL.findall(archive.read(name))
            letters = max((column for column, _ in cells), key=lambda column: (len(column), column), default=b"")
            columns = sum((letter - ord("@")) * 26**place for place, letter in enumerate(reversed(letters)))
            if columns * (rows := max((int(row) for _, row in cells), default=0)) > _MOST_CELLS:
                cause = f"a sheet reaches to {letters.decode()}{rows}, past the limit of {_MOST_CELLS:,} cells"
                raise InputError(source, f"{cause}; clear any stray ones")


def _separated(data: bytes, source: str) -> Iterator[Sequence[Sequence[object]]]:
    """As each separator would divide it. Only the right one gives a header."""
    try:
        text = data.decode("utf-8-sig")
    except UnicodeDecodeError:
        raise InputError(source, "not UTF-8 text; save it as 'CSV UTF-8', or as XLSX") from None
    for separator in _SEPARATORS:
        try:
            yield list(csv.reader(io.StringIO(text, newline=""), delimiter=separator, skipinitialspace=True))
        except csv.Error as error:
            raise InputError(source, f"not CSV ({error}); look for a quote mark that is never closed") from error


def _fields_in(cells: Sequence[object], columns: Columns) -> dict[str, list[int]]:
    headings = [_plain(str(cell)) for cell in cells[:256]]
    found = {}
    for field, tiers in columns.items():
        for tier in reversed(tiers):
            names = set(map(_plain, tier))
            if places := [place for place, heading in enumerate(headings) if heading in names]:
                found[field] = places
    return found


def _fault_in(cells: Sequence[object], header: Sequence[object]) -> str:
    if _has_text(cells[len(header) :]):
        return "it has more cells than the header; put quotes around text that holds the separator"
    later_lines = [line for cell in cells for line in str(cell).splitlines()[1:]]
    if any(line.count(separator) == len(header) - 1 > 0 for line in later_lines for separator in _SEPARATORS):
        return "one of its cells holds further rows; look for a quote mark that is never closed"
    return ""


def _plain(heading: str) -> str:
    return "".join(filter(str.isalnum, heading.casefold()))


def _has_text(cells: Sequence[object]) -> bool:
    return any(str(cell).strip() for cell in cells)
