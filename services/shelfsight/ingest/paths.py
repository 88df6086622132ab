"""Which camera a file belongs to."""

from pathlib import PurePosixPath

from shelfsight.core.errors import InputError
from shelfsight.core.names import Address


def camera_of(relative_path: str, source: str) -> Address:
    """
    >>> str(camera_of("leeds/cam07/a.jpg", ""))
    'default/leeds/cam07'
    """
    folders = PurePosixPath(relative_path).parts[:-1]
    if len(folders) not in (2, 3):
        raise InputError(source, "a frame belongs in <store>/<camera>/ or <company>/<store>/<camera>/")
    try:
        return Address.parse("/".join(folders))
    except InputError as error:
        raise InputError(source, f"the folder {error}") from error
