"""The yardstick for speed: a bare Trio server that trades one line at a time with a C client."""

import subprocess
import tempfile
import time
from pathlib import Path

import trio


def compile_c(name, folder):
    binary = Path(folder) / name
    subprocess.run(["cc", "-O2", "-o", binary, Path(__file__).with_name(f"{name}.c")], check=True)
    return binary


def ping_pong_rate(seconds=2.0):
    """Round trips a second."""
    with tempfile.TemporaryDirectory() as folder:
        return trio.run(_measure, compile_c("echo", folder), seconds)


async def _measure(client, seconds):
    (listener,) = await trio.open_tcp_listeners(0, host="127.0.0.1")
    async with listener, trio.open_nursery() as nursery:
        nursery.start_soon(trio.run_process, [client, str(listener.socket.getsockname()[1])])
        async with await listener.accept() as stream:
            trips, start = 0, time.perf_counter()
            while time.perf_counter() - start < seconds:
                for _ in range(200):
                    await stream.send_all(b"PING\n")
                    await stream.receive_some()
                trips += 200
            return trips / (time.perf_counter() - start)


if __name__ == "__main__":
    print(f"{ping_pong_rate():,.0f} round trips a second")
