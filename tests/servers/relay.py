"""Passes one loopback port's connections to another. Killing it cuts a server off, and leaves the server running."""

import asyncio
import sys
from contextlib import closing, suppress


async def pour(reader, writer):
    with closing(writer), suppress(ConnectionError):
        while data := await reader.read(2**18):
            writer.write(data)
            await writer.drain()


async def relay(port, to_port):
    async def join(reader, writer):
        far_reader, far_writer = await asyncio.open_connection("127.0.0.1", to_port)
        await asyncio.gather(pour(reader, far_writer), pour(far_reader, writer))

    await (await asyncio.start_server(join, "127.0.0.1", port)).serve_forever()


if __name__ == "__main__":
    asyncio.run(relay(*map(int, sys.argv[1:])))
