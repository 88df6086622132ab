"""Tables as Parquet, in memory."""

import pyarrow as pa
import pyarrow.parquet as parquet

from shelfsight.core.errors import InputError, OutageError
from shelfsight.core.formats import PARQUET

TIME = pa.timestamp("ms", "UTC")
_FORMAT = b"shelfsight-format"


def from_parquet(data: bytes, part: int | None = None) -> pa.Table:
    """All of it, or one of the parts that it was written in."""
    file = parquet.ParquetFile(pa.BufferReader(data))
    table = file.read(use_threads=False) if part is None else file.read_row_group(part, use_threads=False)
    metadata = dict(table.schema.metadata or {})
    try:
        PARQUET.check(metadata.pop(_FORMAT, None))
    except InputError as error:
        # So that a frame waits for the upgrade, and is not set aside.
        raise OutageError(str(error)) from None
    return table.replace_schema_metadata(metadata or None)


def to_parquet(*parts: pa.Table) -> bytes:
    """Each part is a row group."""
    sink, schema = pa.BufferOutputStream(), parts[0].schema
    stamped = schema.with_metadata({**(schema.metadata or {}), _FORMAT: PARQUET.stamp})
    with parquet.ParquetWriter(sink, stamped, compression="zstd") as writer:
        for part in parts:
            writer.write_table(part, row_group_size=max(1, len(part)))
    return bytes(sink.getvalue())
