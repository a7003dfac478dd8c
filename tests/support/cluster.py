"""A real Dask scheduler and its workers, on loopback."""

import json
import os
import subprocess
import sys
from contextlib import ExitStack, contextmanager

from tests.support.serving import eventually


def with_version(folder, package):
    """An environment for workers, in which a package claims to be version 0.9."""
    (metadata := folder / "other" / f"{package.replace('-', '_')}-0.9.dist-info").mkdir(parents=True)
    (metadata / "METADATA").write_text(f"Name: {package}\nVersion: 0.9\n")
    return os.environ | {"PYTHONPATH": str(metadata.parent)}


@contextmanager
def dask_cluster(folder, workers=2, env=None):
    """Yields the scheduler's address and the one-thread workers' processes, once all have joined."""
    folder = folder / "dask"
    folder.mkdir()
    with ExitStack() as stack:

        def dask(name, *args, env=None):
            output = stack.enter_context((folder / f"{name}.log").open("wb"))
            local = "--host", "127.0.0.1", "--no-dashboard", "--dashboard-address", "127.0.0.1:0"
            command = [sys.executable, "-m", "dask", *args, *local, "--scheduler-file", "address.json"]
            process = stack.enter_context(
                subprocess.Popen(command, cwd=folder, env=env, stdout=output, stderr=output)
            )
            stack.callback(process.kill)
            return process

        def joined():
            return (folder / "scheduler.log").read_bytes().count(b"Register worker") >= workers

        dask("scheduler", "scheduler", "--port", "0")
        options = "--nthreads", "1", "--no-nanny", "--local-directory", str(folder)
        processes = [dask(f"worker{number}", "worker", *options, env=env) for number in range(workers)]
        eventually(joined, "the Dask workers")
        yield json.loads((folder / "address.json").read_bytes())["address"], processes
