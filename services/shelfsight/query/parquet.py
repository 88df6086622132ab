"""Tables as Parquet, in memory."""

import pyarrow as pa
import pyarrow.parquet as parquet

TIME = pa.timestamp("ms", "UTC")


def from_parquet(data: bytes) -> pa.Table:
    return parquet.ParquetFile(pa.BufferReader(data)).read(use_threads=False)


def to_parquet(table: pa.Table) -> bytes:
    sink = pa.BufferOutputStream()
    parquet.write_table(table, sink, compression="zstd")
    return bytes(sink.getvalue())
