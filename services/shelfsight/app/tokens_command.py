"""`shelfsight tokens`."""

import time
from typing import Annotated

import typer

from shelfsight.app.listing import print_rows
from shelfsight.app.options import AsJson, Config, DataDir, opened
from shelfsight.app.problems import tell
from shelfsight.core.grants import Grant, Role
from shelfsight.core.names import DEFAULT_COMPANY

tokens = typer.Typer(help="Make, list and revoke the tokens of the API and the page.", no_args_is_help=True)


@tokens.command()
def create(
    name: Annotated[str, typer.Argument(help="Whose it is. Labels and decisions are recorded in this name.")],
    role: Annotated[Role, typer.Option(help="upload only sends frames; label can also read; admin can do all.")],
    *,
    company: Annotated[str, typer.Option(metavar="NAME", help="The one company that it reaches.")] = DEFAULT_COMPANY,
    store: Annotated[
        list[str] | None, typer.Option(metavar="NAME", help="Only this store. May be given again. By default, all.")
    ] = None,
    days: Annotated[int | None, typer.Option(min=1, max=36500, help="Until it expires. By default, never.")] = None,
    config: Config = None,
    data_dir: DataDir = None,
) -> None:
    """Print a new token. It cannot be shown again."""
    from shelfsight.core.times import DAY_MS
    from shelfsight.records.tokens import FRESH_S, Tokens, id_of

    with opened(config, data_dir, creating=True) as (system, _):
        grant = Grant(role, name, company, tuple(store or ()))
        token, secret = Tokens(system.blobs, system.clock).create(grant, days and days * DAY_MS)
        # So that every server knows it by the time a script uses it.
        time.sleep(FRESH_S)
        tell(f"Made {id_of(token)}: {role} in {', '.join(token.stores) or 'every store'} of {token.company}.")
        if not system.settings.access.require_tokens:
            tell("No token is asked for until access.require_tokens is true.")
        print(secret)


@tokens.command("list")
def list_(*, as_json: AsJson = False, config: Config = None, data_dir: DataDir = None) -> None:
    """Every company's tokens, without their secrets."""
    from shelfsight.records.tokens import Tokens, id_of

    with opened(config, data_dir) as (system, _):
        kept = Tokens(system.blobs, system.clock)
        rows = (
            {
                "id": id_of(token),
                "name": token.name,
                "company": token.company,
                "stores": list(token.stores) if as_json else ", ".join(token.stores) or "(all)",
                "role": token.role,
                "created": f"{token.created_at.ToDatetime():%Y-%m-%d}",
                "ends": f"{token.ends_at.ToDatetime():%Y-%m-%d}" if token.HasField("ends_at") else None,
                "state": "working" if kept.works(token) else "revoked" if token.revoked else "expired",
            }
            for token in kept.all()
        )
        print_rows(rows, as_json=as_json, none="There are no tokens.")


@tokens.command()
def revoke(
    token: Annotated[str, typer.Argument(metavar="ID", help="From `tokens list`; or the token itself.")],
    config: Config = None,
    data_dir: DataDir = None,
) -> None:
    """End a token, with its open streams and the browsers that are signed in with it."""
    from shelfsight.records.tokens import FRESH_S, Tokens, id_of

    with opened(config, data_dir) as (system, _):
        revoked = Tokens(system.blobs, system.clock).revoke(token)
        time.sleep(FRESH_S)
        tell(f"{id_of(revoked)} ({revoked.name}) no longer works.")
