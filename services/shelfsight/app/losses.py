"""Tells an index or a state that has been lost from one that is new. Either would quietly give wrong answers.

Each holds a mark, which gives its format too.
"""

import numpy as np

from shelfsight.app.system import System
from shelfsight.core.errors import InputError
from shelfsight.core.formats import INDEX, STATE
from shelfsight.core.ports import Batch, Kind
from shelfsight.v1.records_pb2 import Bundle

_NO_COMPANY = ""
_MARK = "marks/state"


def open_index(system: System, bundle: Bundle) -> None:
    # The records are read first, as another replica may be making both marks at this moment.
    has_had_one = system.blobs.get(f"marks/index-{bundle.embedder}")
    if not is_index_marked(system, bundle) and has_had_one:
        raise _lost(INDEX.name)
    mark_index(system, bundle)


def open_state(system: System) -> None:
    has_had_one = system.blobs.get(_MARK)
    if not is_state_marked(system) and has_had_one:
        raise _lost(STATE.name)
    mark_state(system)


def is_index_marked(system: System, bundle: Bundle) -> bool:
    """Makes the index if there is none, and refuses one in a newer format."""
    index = system.index(bundle.embedder)
    index.create(bundle.dimensions)
    stamps = index.products_in(_NO_COMPANY, Kind.MEAN, "")
    for stamp in stamps:
        INDEX.check(stamp.encode())
    return bool(stamps)


def is_state_marked(system: System) -> bool:
    """Refuses a state in a newer format."""
    if stored := system.state.get(_MARK):
        STATE.check(stored.value)
    return bool(stored)


def mark_index(system: System, bundle: Bundle) -> None:
    """In the index first and then in the records, so that a crash between the two does not look like a loss."""
    mark = Batch(Kind.MEAN, "", [INDEX.stamp.decode()], np.ones((1, bundle.dimensions), np.float32))
    system.index(bundle.embedder).replace(_NO_COMPANY, [mark])
    system.blobs.put(f"marks/index-{bundle.embedder}", b"")


def mark_state(system: System) -> None:
    system.state.swap(_MARK, STATE.stamp, None)
    system.blobs.put(_MARK, b"")


def _lost(what: str) -> InputError:
    return InputError(what, "empty, though these records have had one; check the settings, or run `shelfsight rebuild`")
