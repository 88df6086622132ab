"""The version of everything that is stored or sent. Raise one when an older release could no longer read it rightly."""

from dataclasses import dataclass

from shelfsight.core.errors import InputError


@dataclass(frozen=True)
class Format:
    name: str
    version: int

    @property
    def stamp(self) -> bytes:
        return b"%d" % self.version

    def check(self, stamp: bytes | None) -> None:
        """What has no stamp yet is new, or another system's.

        >>> Format("the tape", 1).check(b"2")
        Traceback (most recent call last):
        shelfsight.core.errors.InputError: the tape: its format is 2, and this release reads 1; upgrade shelfsight
        """
        if stamp and not (stamp.strip().isdigit() and int(stamp) <= self.version):
            found = stamp.strip()[:20].decode(errors="replace")
            raise InputError(
                self.name, f"its format is {found}, and this release reads {self.version}; upgrade shelfsight"
            )


RECORDS = Format("the records", 1)
STATE = Format("the state", 1)
INDEX = Format("the index", 1)
SQLITE = Format("a SQLite file", 1)
"""Its tables, which must be known before the mark of the state or the index can be read."""
EVENTS = Format("an event on Kafka", 1)
PARQUET = Format("a Parquet file of history", 1)
BACKUP = Format("the backup", 1)
