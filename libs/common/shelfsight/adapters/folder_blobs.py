"""The blob port as files in a folder."""

import fcntl
import os
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path
from tempfile import NamedTemporaryFile

from shelfsight.adapters.outages import outage_of
from shelfsight.core.names import digest
from shelfsight.core.ports import BlobInfo, Stored
from shelfsight.vision.photos import SYSTEM_FOLDERS

_NOT_OURS = {*SYSTEM_FOLDERS, "lost+found"}
_ATTEMPTS = 20
"""To make a folder and hold it, while others may be removing it as empty."""


class FolderBlobs:
    def __init__(self, root: Path, *, durable: bool = True) -> None:
        """Unless `durable`, a write may not survive a power cut."""
        self._root = root
        self._durable = durable

    def get(self, key: str) -> Stored | None:
        with outage_of(str(self._root), OSError):
            try:
                value, status = self._path(key).read_bytes(), self._path(key).stat()
            except (FileNotFoundError, NotADirectoryError, IsADirectoryError):
                return None
        return Stored(value, digest(value), status.st_mtime_ns // 10**6)

    def put(self, key: str, value: bytes) -> None:
        with self._folder_of(key, fcntl.LOCK_SH):
            self._write(self._path(key), value)

    def swap(self, key: str, value: bytes, version: str | None) -> bool:
        with self._folder_of(key, fcntl.LOCK_EX):
            stored = self.get(key)
            if (stored.version if stored else None) != version:
                return False
            self._write(self._path(key), value)
            return True

    def describe(self, folder: str) -> Iterator[BlobInfo]:
        """A folder that cannot be read is an outage. Taken for empty, it would leave a backup short."""
        entries, gone = [], suppress(FileNotFoundError, NotADirectoryError)
        with outage_of(str(self._root), OSError):
            with gone:
                entries = list(os.scandir(self._path(folder)))
            for entry in (one for one in entries if not one.name.startswith(".") and one.name not in _NOT_OURS):
                key = f"{folder.rstrip('/')}/{entry.name}".lstrip("/")
                if entry.is_dir():
                    yield from self.describe(key)
                else:
                    with gone:
                        yield BlobInfo(key, entry.stat().st_size, entry.stat().st_mtime_ns // 10**6)

    def keys(self, folder: str) -> list[str]:
        return sorted(blob.key for blob in self.describe(folder))

    def delete(self, key: str) -> None:
        with outage_of(str(self._root), OSError):
            self._path(key).unlink(missing_ok=True)
        # Retention would else leave millions of empty folders. It stops at one that is in use or not empty.
        with suppress(OSError):
            for folder in Path(key).parents[:-2]:
                with _locked(self._root / folder, fcntl.LOCK_EX | fcntl.LOCK_NB):
                    (self._root / folder).rmdir()

    def _path(self, key: str) -> Path:
        if key.startswith("/") or ".." in key.split("/"):
            raise ValueError(f"the key {key!r} leads out of the folder")
        return self._root / key

    @contextmanager
    def _folder_of(self, key: str, lock: int) -> Iterator[None]:
        parent = self._path(key).parent
        with outage_of(str(self._root), OSError), ExitStack() as stack:
            for attempts_left in reversed(range(_ATTEMPTS)):
                try:
                    parent.mkdir(parents=True, exist_ok=True)
                    folder = stack.enter_context(_locked(parent, lock))
                    break
                except (FileNotFoundError, FileExistsError):
                    if not attempts_left:
                        raise
            yield
            if self._durable:
                os.fsync(folder)

    def _write(self, path: Path, value: bytes) -> None:
        with NamedTemporaryFile(dir=path.parent, prefix=".", delete=False) as draft:
            try:
                draft.write(value)
                draft.flush()
                if self._durable:
                    os.fsync(draft.fileno())
                os.replace(draft.name, path)
            except OSError:
                os.unlink(draft.name)
                raise


@contextmanager
def _locked(path: Path, lock: int) -> Iterator[int]:
    """A folder is removed only under its lock."""
    folder = os.open(path, os.O_RDONLY)
    try:
        fcntl.flock(folder, lock)
        if not os.path.samestat(os.fstat(folder), path.stat()):
            raise FileNotFoundError(path)
        yield folder
    finally:
        os.close(folder)
