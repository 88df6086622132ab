"""Keeps Triton's model repository in step with the models in use."""

import logging
from pathlib import Path

from shelfsight.app.models_in_use import write_triton_repository
from shelfsight.app.routines import Routine, repeating, stop_on_signals
from shelfsight.app.system import System

_POLL_S = 5

log = logging.getLogger(__name__)


def follow_models(system: System, folder: Path) -> None:
    """Until SIGINT or SIGTERM. It goes by the records, so it needs no sight of a new model's file."""
    written = None

    def refresh() -> None:
        nonlocal written
        if (revision := system.library.models.bundles().revision) != written:
            log.info("%s holds %s", folder, ", ".join(write_triton_repository(system, folder)))
            written = revision

    stop_on_signals(system.stopping)
    with repeating([Routine("models", refresh, _POLL_S, at_once=True, longest_wait_s=30)], system.stopping):
        system.stopping.wait()
