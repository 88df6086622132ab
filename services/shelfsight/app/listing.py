"""Rows for people, or for programs."""

import json
from collections.abc import Iterable, Mapping
from pathlib import Path

from rich import box
from rich.console import Console
from rich.table import Table
from rich.text import Text

from shelfsight.app.problems import printable, tell
from shelfsight.core.errors import InputError

_WIDE_ENOUGH_TO_GREP = 10_000


def print_rows(rows: Iterable[Mapping[str, object]], *, as_json: bool, none: str) -> None:
    listed = list(rows)
    if not listed:
        tell(none)
    elif as_json:
        print(*map(json.dumps, listed), sep="\n")
    else:
        table = Table(box=box.SIMPLE_HEAD, show_edge=False, pad_edge=False)
        for heading in listed[0]:
            table.add_column(heading.replace("_", " ").capitalize(), overflow="fold")
        for row in listed:
            table.add_row(*(Text(printable("" if value is None else str(value))) for value in row.values()))
        (Console() if Console().is_terminal else Console(width=_WIDE_ENOUGH_TO_GREP)).print(table)


def counted(count: int, noun: str) -> str:
    return f"{count:,} {noun}{'' if count == 1 else 's'}"


def write_new_file(path: Path, content: bytes) -> None:
    try:
        with path.open("xb") as file:
            file.write(content)
    except FileExistsError:
        raise InputError(path, "already exists; choose a new name, so that nothing is replaced") from None


def make_empty_folder(folder: Path) -> None:
    if folder.exists() and any(folder.iterdir()):
        raise InputError(folder, "not empty; choose a new folder, so that nothing is replaced")
    folder.mkdir(parents=True, exist_ok=True)
