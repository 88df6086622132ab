"""Markdown tables with a column for each case."""

from collections.abc import Mapping, Sequence


def print_columns(columns: Sequence[Mapping[str, str]]) -> None:
    """The first entry of each is its heading."""
    heading, *rows = ("| " + " | ".join([name, *(column[name] for column in columns)]) + " |" for name in columns[0])
    print("", heading, "|---" * (len(columns) + 1) + "|", *rows, sep="\n", flush=True)
