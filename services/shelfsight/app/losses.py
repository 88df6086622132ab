"""Tells an index or a state that has been lost from one that is new. Either would quietly give wrong answers."""

import numpy as np

from shelfsight.app.system import System
from shelfsight.core.errors import InputError
from shelfsight.core.ports import Batch, Kind
from shelfsight.v1.records_pb2 import Bundle

_NO_COMPANY = ""
_MARK = "marks/state"


def open_index(system: System, bundle: Bundle) -> None:
    index = system.index(bundle.embedder)
    index.create(bundle.dimensions)
    if system.blobs.get(f"marks/index-{bundle.embedder}") and not index.products_in(_NO_COMPANY, Kind.MEAN, ""):
        raise _lost("the index")
    mark_index(system, bundle)


def open_state(system: System) -> None:
    if system.blobs.get(_MARK) and not system.state.get(_MARK):
        raise _lost("the state")
    mark_state(system)


def mark_index(system: System, bundle: Bundle) -> None:
    """In the index first and then in the records, so that a crash between the two does not look like a loss."""
    mark = Batch(Kind.MEAN, "", ["mark"], np.ones((1, bundle.dimensions), np.float32))
    system.index(bundle.embedder).replace(_NO_COMPANY, [mark])
    system.blobs.put(f"marks/index-{bundle.embedder}", b"")


def mark_state(system: System) -> None:
    system.state.swap(_MARK, b"", None)
    system.blobs.put(_MARK, b"")


def _lost(what: str) -> InputError:
    return InputError(what, "empty, though these records have had one; check the settings, or run `shelfsight rebuild`")
