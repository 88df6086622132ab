"""The `shelfsight` command."""

import io
import sys
import warnings

import typer

from shelfsight.app.catalog_command import catalog
from shelfsight.app.classify_command import classify
from shelfsight.app.dead_letters_command import dead_letters
from shelfsight.app.demo_command import demo
from shelfsight.app.doctor_command import doctor
from shelfsight.app.evaluate_command import evaluate, tune
from shelfsight.app.figures_command import figures
from shelfsight.app.labels_command import labels
from shelfsight.app.planogram_command import planogram
from shelfsight.app.recognize_command import recognize
from shelfsight.app.replay_command import replay
from shelfsight.app.review_command import review
from shelfsight.app.run_command import rebuild, run, triton_repository
from shelfsight.app.stores_command import stores
from shelfsight.app.tasks_command import tasks
from shelfsight.app.tokens_command import tokens
from shelfsight.app.train_command import train
from shelfsight.app.upkeep_command import backup, prune, restore

app = typer.Typer(
    help="Find and name every product on a shelf, in one photo or from fixed cameras.",
    no_args_is_help=True,
    add_completion=False,
    pretty_exceptions_enable=False,
)
app.command()(recognize)
app.command()(demo)
app.command()(classify)
app.command()(replay)
app.command()(run)
app.command()(doctor)
app.command()(figures)
app.command()(evaluate)
app.command()(tune)
app.command()(rebuild)
app.command()(prune)
app.command()(backup)
app.command()(restore)
app.command()(triton_repository)
app.add_typer(catalog, name="catalog")
app.add_typer(labels, name="labels")
app.add_typer(planogram, name="planogram")
app.add_typer(tasks, name="tasks")
app.add_typer(review, name="review")
app.add_typer(stores, name="stores")
app.add_typer(tokens, name="tokens")
app.add_typer(dead_letters, name="dead-letters")
app.add_typer(train, name="train")


def main() -> None:
    # Pillow warns of odd EXIF and of large photos; the reader decides what is refused, and says so itself.
    warnings.filterwarnings("ignore", module="PIL")
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(errors="backslashreplace")
    app()
