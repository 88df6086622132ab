"""A recognition as a table for people."""

from statistics import fmean

from rich import box
from rich.console import Console
from rich.table import Table
from rich.text import Text

from shelfsight.app.listing import counted
from shelfsight.app.problems import printable
from shelfsight.core.recognition import Recognition


def print_report(console: Console, image: str, recognition: Recognition) -> None:
    counts = [counted(len(recognition.products), "facing") if recognition.products else "no products found"]
    counts += [
        counted(len(boxes), noun)
        for boxes, noun in ((recognition.gaps, "gap"), (recognition.obstructions, "obstruction"))
        if boxes
    ]
    console.print(Text.assemble((printable(image), "bold"), ": ", ", ".join(counts)), soft_wrap=True)
    if not any(product.candidates for product in recognition.products):
        return

    confidences: dict[str, list[float]] = {}
    for product in recognition.products:
        if product.product_id is not None:
            confidences.setdefault(product.product_id, []).append(product.confidence)
    table = Table(box=box.SIMPLE_HEAD)
    table.add_column("Product", overflow="fold")
    table.add_column("Facings", justify="right")
    table.add_column("Confidence", justify="right")
    for product_id, own in sorted(confidences.items(), key=lambda item: (-len(item[1]), item[0])):
        table.add_row(Text(printable(product_id)), str(len(own)), f"{fmean(own):.0%}")
    if unknown := recognition.facings()[None]:
        table.add_row("(unknown)", str(unknown), "", style="dim")
    console.print(table)
