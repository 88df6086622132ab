"""Checks of where the records, the state and the cameras' files are kept."""

import os
import shutil
from collections.abc import Iterator
from pathlib import Path
from uuid import uuid4

from shelfsight.app.losses import is_state_marked
from shelfsight.app.serving import sources_of
from shelfsight.app.system import System
from shelfsight.core.diagnoses import Diagnosis
from shelfsight.core.ports import State
from shelfsight.core.settings import Settings
from shelfsight.records.library import FORMAT_KEY, check_format

_LITTLE_ROOM_BYTES = 2 * 2**30


def check_folder(folder: Path) -> Iterator[Diagnosis]:
    nearest = next(path for path in (folder.absolute(), *folder.absolute().parents) if path.exists())
    if not (nearest.is_dir() and os.access(nearest, os.W_OK | os.X_OK)):
        yield Diagnosis("fault", f"{nearest} is not a folder that this user can write to", "Set data_dir to one.")
    elif (free := shutil.disk_usage(nearest).free) < _LITTLE_ROOM_BYTES:
        yield Diagnosis("warning", f"{free // 2**20:,} MiB are free for {folder}", "Make room, or shorten retention.")
    else:
        yield Diagnosis("ok", f"{free // 2**30:,} GiB are free for {folder}")


def check_conditional_writes(store: State) -> Iterator[Diagnosis]:
    """Some S3 servers take the condition and ignore it. Two labellers would then overwrite each other."""
    key = f"doctor/{uuid4().hex}"
    made = store.swap(key, b"first", None) and store.get(key)
    try:
        honoured = made and [store.swap(key, b"next", one) for one in (None, made.version, made.version)]
    finally:
        store.delete(key)
    if honoured == [False, True, False]:
        yield Diagnosis("ok", "it takes writes, and honours their conditions")
    else:
        fix = "Use a server that honours If-Match and If-None-Match on PUT, such as AWS S3 or a current MinIO."
        yield Diagnosis("fault", "it ignores conditional writes, so one change could overwrite another", fix)


def check_records(system: System) -> Iterator[Diagnosis]:
    """A new installation is left unstamped, so that a backup can still be restored into it."""
    if not system.blobs.get(FORMAT_KEY):
        yield Diagnosis("ok", "none yet")
        return
    check_format(system.blobs)
    yield Diagnosis("ok", "this release reads their format")
    if count := len(system.library.dead_letters.all()):
        yield Diagnosis(
            "warning", f"events set aside as dead letters: {count:,}", "Run `shelfsight dead-letters list`."
        )


def check_state(system: System) -> Iterator[Diagnosis]:
    if not system.blobs.get("marks/state"):
        yield Diagnosis("ok", "none yet")
    elif is_state_marked(system):
        yield Diagnosis("ok", "it is there, in a format that this release reads")
    else:
        fix = "Check redis.url and namespace, or run `shelfsight rebuild`."
        yield Diagnosis("fault", "empty, though these records have had one", fix)


def check_sources(settings: Settings) -> Iterator[Diagnosis]:
    for source in sources_of(settings).values():
        next(source.files.describe(""), None)
        yield Diagnosis("ok", f"{source.name} can be listed")
