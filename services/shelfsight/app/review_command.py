"""`shelfsight review`."""

import getpass
from collections.abc import Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from shelfsight.app.labels_command import Author
from shelfsight.app.listing import counted, print_rows
from shelfsight.app.options import AsJson, Company, Config, DataDir, opened
from shelfsight.app.problems import tell
from shelfsight.app.querying import StoreName
from shelfsight.core.errors import InputError, NotFoundError
from shelfsight.core.names import DEFAULT_COMPANY, clean_name

if TYPE_CHECKING:
    from shelfsight.app.system import System
    from shelfsight.review.questions import Question

review = typer.Typer(help="Label what would teach most, and check labels that seem wrong.", no_args_is_help=True)

Limit = Annotated[int, typer.Option(min=1, help="The most to list.")]
QuestionId = Annotated[str, typer.Argument(metavar="QUESTION", help="From `review queue`.")]
Draw = Annotated[Path | None, typer.Option(metavar="DIR", file_okay=False, help="Write a picture of each here.")]


@review.command()
def queue(
    *,
    store: StoreName = "",
    limit: Limit = 20,
    draw: Draw = None,
    as_json: AsJson = False,
    company: Company = DEFAULT_COMPANY,
    config: Config = None,
    data_dir: DataDir = None,
) -> None:
    """List groups of like facings that are unknown or unsure, the most worthwhile first."""
    from shelfsight.app.crop_sheets import CropSheets

    with opened(config, data_dir) as (system, _):
        questions = system.review.queue(clean_name(company), store and clean_name(store), limit)
        print_rows(
            map(_with_facings if as_json else _in_brief, questions), as_json=as_json, none="Nothing is in doubt."
        )
        if draw:
            sheets = CropSheets(system.blobs, draw)
            for question in questions:
                sheets.draw(question.id, [(one.frame.key, one.box) for one in question.facings])


@review.command()
def name(
    question_id: QuestionId,
    product_id: Annotated[str, typer.Argument(metavar="PRODUCT")],
    *,
    without: Annotated[
        list[int] | None, typer.Option(metavar="N", min=1, help="Leave out the picture's Nth crop from the left.")
    ] = None,
    store: StoreName = "",
    author: Author = None,
    company: Company = DEFAULT_COMPANY,
    config: Config = None,
    data_dir: DataDir = None,
) -> None:
    """Label every facing of a group. A product that the catalogue lacks is added."""
    with opened(config, data_dir) as (system, _):
        facings = _find(system, company, store, question_id).facings
        if max(without or [0]) > len(facings):
            raise InputError("--without", f"this group has {counted(len(facings), 'facing')}")
        facings = [facing for number, facing in enumerate(facings, 1) if number not in (without or ())]
        system.review.answer(clean_name(company), facings, product_id, author or getpass.getuser())
        tell(f"Labelled {counted(len(facings), 'facing')} as {product_id}.")


@review.command()
def dismiss(
    question_id: QuestionId,
    *,
    store: StoreName = "",
    company: Company = DEFAULT_COMPANY,
    config: Config = None,
    data_dir: DataDir = None,
) -> None:
    """Take a group off the queue, because it is no product or cannot be read."""
    with opened(config, data_dir) as (system, _):
        facings = _find(system, company, store, question_id).facings
        system.review.dismiss(clean_name(company), facings)
        tell(f"Dismissed {counted(len(facings), 'facing')}.")


@review.command()
def suspects(
    *,
    limit: Limit = 20,
    draw: Draw = None,
    as_json: AsJson = False,
    company: Company = DEFAULT_COMPANY,
    config: Config = None,
    data_dir: DataDir = None,
) -> None:
    """List labels that are probably wrong. Settle each with `review keep`, `labels correct` or `labels remove`."""
    from shelfsight.app.crop_sheets import CropSheets

    with opened(config, data_dir) as (system, _):
        found = system.review.suspects(clean_name(company), limit)
        rows = (
            {"label": one.label.id, "labelled_as": one.label.product_id, "looks_like": one.suggested, "lead": one.lead}
            | {"photo": one.labelling.file_name}
            for one in found
        )
        print_rows(rows, as_json=as_json, none="No label seems wrong.")
        if draw:
            sheets = CropSheets(system.blobs, draw)
            for one in found:
                box = one.label.box
                sheets.draw(one.label.id, [(one.labelling.photo_key, (box.left, box.top, box.right, box.bottom))])


@review.command()
def keep(
    label_ids: Annotated[list[str], typer.Argument(metavar="LABEL...")],
    *,
    author: Author = None,
    company: Company = DEFAULT_COMPANY,
    config: Config = None,
    data_dir: DataDir = None,
) -> None:
    """Say that a suspected label is right."""
    with opened(config, data_dir) as (system, _):
        for label_id in label_ids:
            system.review.keep(clean_name(company), label_id, author or getpass.getuser())
            tell(f"Kept {label_id}.")


@review.command()
def agreement(*, company: Company = DEFAULT_COMPANY, config: Config = None, data_dir: DataDir = None) -> None:
    """Show the share of pre-labels that labellers left unchanged."""
    from shelfsight.review.desk import FLATTERY

    with opened(config, data_dir) as (system, _):
        if (found := system.review.agreement(clean_name(company))).labels:
            print(f"{found.unchanged / found.labels:.1%} of {found.labels:,} labels were left unchanged. {FLATTERY}")
        else:
            tell("No photo has been labelled from pre-labels yet.")


def _find(system: "System", company: str, store: str, question_id: str) -> "Question":
    from shelfsight.review.questions import MOST_DOUBTS

    for question in system.review.queue(clean_name(company), store and clean_name(store), MOST_DOUBTS):
        if question.id == question_id:
            return question
    raise NotFoundError(
        question_id, "not in the queue; the group may have changed, so list it again, with the same --store"
    )


def _in_brief(question: "Question") -> dict[str, object]:
    cameras: Sequence[str] = sorted({facing.camera for facing in question.facings})
    return {
        "question": question.id,
        "reason": question.reason,
        "facings": len(question.facings),
        "worth": question.worth,
        "looks_like": ", ".join(question.candidates[:2]),
        "camera": cameras[0] + (f" and {len(cameras) - 1} more" if cameras[1:] else ""),
    }


def _with_facings(question: "Question") -> dict[str, object]:
    return vars(question) | {"facings": [vars(facing) for facing in question.facings]}
