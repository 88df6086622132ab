"""The `shelfsight` command."""

import io
import sys
import warnings

import typer

from shelfsight.app.demo_command import demo
from shelfsight.app.recognize_command import recognize
from shelfsight.app.train_command import train

app = typer.Typer(
    help="Find and name every product in a photo of a shelf.",
    no_args_is_help=True,
    add_completion=False,
    pretty_exceptions_enable=False,
)
app.command()(recognize)
app.command()(demo)
app.add_typer(train, name="train")


def main() -> None:
    # Pillow warns of odd EXIF and of large photos; the reader decides what is refused, and says so itself.
    warnings.filterwarnings("ignore", module="PIL")
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(errors="backslashreplace")
    app()
