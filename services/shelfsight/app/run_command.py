"""`shelfsight run`, `rebuild` and `triton-repository`."""

from pathlib import Path
from typing import Annotated

import typer

from shelfsight.app.listing import counted
from shelfsight.app.options import Config, DataDir, opened
from shelfsight.app.problems import log_to_stderr, tell
from shelfsight.app.services import Service


def run(
    services: Annotated[
        list[Service] | None, typer.Argument(metavar="[SERVICE]...", help=f"Of {', '.join(Service)}. By default, all.")
    ] = None,
    *,
    watch: Annotated[
        Path | None, typer.Option(metavar="DIR", help="Take frames from DIR/\\[<company>/]<store>/<camera>/.")
    ] = None,
    config: Config = None,
    data_dir: DataDir = None,
) -> None:
    """Run everything, with the web page, in one process, or the named services on Kafka."""
    from shelfsight.app.serving import serve

    with opened(config, data_dir, creating=True) as (system, _):
        log_to_stderr(system.settings)
        if watch:
            ingest = system.settings.ingest.model_copy(update={"folder": watch})
            system.settings = system.settings.model_copy(update={"ingest": ingest})
        serve(system, [service for service in Service if service in (services or Service)])


def rebuild(config: Config = None, data_dir: DataDir = None) -> None:
    """Restore the index and the state from the stored records, with the models that the settings name."""
    from shelfsight.app.rebuilding import rebuild_all

    with opened(config, data_dir) as (system, on_error):
        log_to_stderr(system.settings)
        rebuilt = rebuild_all(system, on_error)
        tell(f"Indexed {counted(rebuilt.products, 'product')} and {counted(rebuilt.labellings, 'labelled photo')}.")
        cameras = counted(rebuilt.cameras, "camera")
        tell(f"Restored {cameras}." if rebuilt.finished else f"The running services will restore {cameras}.")


def triton_repository(
    folder: Annotated[Path, typer.Argument(metavar="DIR", file_okay=False, help="Triton's --model-repository.")],
    follow: Annotated[
        bool, typer.Option("--follow", help="Keep running, and add each model that comes into use.")
    ] = False,
    config: Config = None,
    data_dir: DataDir = None,
) -> None:
    """Write the models in use, and those that the settings name, as a Triton model repository."""
    from shelfsight.app.models_in_use import write_triton_repository
    from shelfsight.app.triton_feed import follow_models

    with opened(config, data_dir, creating=True) as (system, _):
        if follow:
            log_to_stderr(system.settings)
            follow_models(system, folder)
        else:
            tell(f"Wrote {', '.join(write_triton_repository(system, folder))} in {folder}.")
