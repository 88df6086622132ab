"""`shelfsight prune`, `backup` and `restore`."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from shelfsight.app.listing import counted
from shelfsight.app.options import Config, DataDir, opened
from shelfsight.app.problems import tell
from shelfsight.core.errors import InputError

if TYPE_CHECKING:
    from shelfsight.app.snapshots import Snapshots
    from shelfsight.core.settings import Settings

Place = Annotated[str, typer.Argument(metavar="PLACE", help="A folder, or s3://BUCKET/PREFIX.")]
Endpoint = Annotated[
    str | None, typer.Option(metavar="URL", help="Another S3 server than the records'. AWS's variables give its keys.")
]
Region = Annotated[str | None, typer.Option(metavar="NAME", help="Of the bucket, if it is not the records'.")]


def prune(
    *,
    dry_run: Annotated[bool, typer.Option("--dry-run", help="Only count.")] = False,
    config: Config = None,
    data_dir: DataDir = None,
) -> None:
    """Delete the frames and history that the retention settings no longer keep. The services do so by themselves."""
    from shelfsight.app import retention

    with opened(config, data_dir) as (system, _):
        counts = retention.prune(system, dry_run=dry_run)
        for what, count in counts.items():
            tell(f"{'Would delete' if dry_run else 'Deleted'} {what}: {count:,}")
        if not counts:
            tell("Nothing is old enough to delete.")


def backup(
    place: Place, *, endpoint: Endpoint = None, region: Region = None, config: Config = None, data_dir: DataDir = None
) -> None:
    """Add a snapshot of the records to a backup, copying only what is new. The services may be running."""
    from shelfsight.app.backups import back_up

    with opened(config, data_dir) as (system, _):
        name, entries = back_up(system, _snapshots(system.settings, place, endpoint, region))
        size = sum(entry.size for entry in entries.values())
        tell(f"Wrote the snapshot {name} in {place}: {counted(len(entries), 'record')}, {size / 10**6:,.1f} MB.")


def restore(
    place: Place,
    *,
    snapshot: Annotated[str | None, typer.Option(metavar="NAME", help="By default, the newest.")] = None,
    check: Annotated[bool, typer.Option("--check", help="Only read it all, and report any damage.")] = False,
    skip_damaged: Annotated[bool, typer.Option("--skip-damaged", help="Restore whatever is whole.")] = False,
    endpoint: Endpoint = None,
    region: Region = None,
    config: Config = None,
    data_dir: DataDir = None,
) -> None:
    """Put a snapshot's records into an empty installation. Run `rebuild` next."""
    from shelfsight.app import backups

    def stop(error: InputError) -> None:
        raise InputError(error.source, f"{error.cause}; see --check, --snapshot and --skip-damaged")

    with opened(config, data_dir, creating=True) as (system, on_error):
        snapshots = _snapshots(system.settings, place, endpoint, region)
        if not (names := snapshots.names()):
            raise InputError(place, "no backup here has finished")
        if (name := snapshot or names[-1]) not in names:
            raise InputError(name, f"no such snapshot; there are {', '.join(names)}")
        entries = snapshots.read(name)
        if check:
            for key in (damaged := backups.damaged_keys(snapshots, entries)):
                on_error(InputError(place, f"its copy of {key} is missing or damaged"))
            tell(f"The snapshot {name} has {counted(len(entries), 'record')}, of which {len(damaged):,} are damaged.")
        else:
            backups.restore(system, snapshots, entries, on_error if skip_damaged else stop)
            tell(f"Restored the snapshot {name}. Now run `shelfsight rebuild`.")


def _snapshots(settings: "Settings", place: str, endpoint: str | None, region: str | None) -> "Snapshots":
    from pydantic import ValidationError

    from shelfsight.adapters.folder_blobs import FolderBlobs
    from shelfsight.app.snapshots import Snapshots
    from shelfsight.app.system import s3_blobs
    from shelfsight.core.settings.files import describe_faults
    from shelfsight.core.settings.servers import S3Settings

    among_records = InputError(place, "it lies among the records themselves; choose another place")
    scheme, is_address, path = place.partition("://")
    if not is_address:
        if Path(place).resolve().is_relative_to((settings.data_dir / "records").resolve()):
            raise among_records
        return Snapshots(FolderBlobs(Path(place)), place)
    (bucket, _, prefix), own = path.partition("/"), settings.s3
    if scheme != "s3" or not bucket:
        raise InputError(place, "expected a folder, or s3://BUCKET/PREFIX")
    # The records' keys go to the records' server alone.
    shared = own.model_dump() if own and endpoint in (None, own.endpoint) else {"endpoint": endpoint}
    if own and shared.get("bucket") == bucket and Path("/", prefix).is_relative_to(Path("/", own.prefix)):
        raise among_records
    try:
        s3 = S3Settings(**shared | {"bucket": bucket, "prefix": prefix} | ({"region": region} if region else {}))
    except ValidationError as error:
        raise InputError(place, describe_faults(error)) from None
    return Snapshots(s3_blobs(s3), place)
