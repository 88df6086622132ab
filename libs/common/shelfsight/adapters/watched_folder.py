"""The folder that cameras write to. Its links are not followed, or one could bring in any photo on the machine."""

import logging
import os
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path

from shelfsight.adapters.folder_blobs import FolderBlobs
from shelfsight.core.ports import BlobInfo, Stored
from shelfsight.vision.photos import SYSTEM_FOLDERS

log = logging.getLogger(__name__)


class WatchedFolder(FolderBlobs):
    def __init__(self, root: Path) -> None:
        super().__init__(root.resolve())
        self._reported: set[str] = set()

    def get(self, key: str) -> Stored | None:
        """A file may have become a link since it was listed."""
        path = self._path(key)
        return super().get(key) if os.path.realpath(path) == str(path) else None

    def describe(self, folder: str) -> Iterator[BlobInfo]:
        entries = []
        with suppress(OSError):
            entries = list(os.scandir(self._path(folder)))
        for entry in (one for one in entries if not one.name.startswith(".") and one.name not in SYSTEM_FOLDERS):
            key = f"{folder}/{entry.name}" if folder else entry.name
            if entry.is_symlink():
                self._report(entry.path)
            elif entry.is_dir():
                yield from self.describe(key)
            else:
                with suppress(OSError):
                    yield BlobInfo(key, entry.stat().st_size, entry.stat().st_mtime_ns // 10**6)

    def _report(self, link: str) -> None:
        if link not in self._reported:
            self._reported.add(link)
            log.warning("passed over %s: links are not followed; move or mount its target here", link)
