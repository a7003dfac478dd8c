"""A real `arena serve` process, and a plain socket to talk to it."""

import signal
import socket
import subprocess
import time
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path

from arena.core.protocol.lines import parse_line
from arena.results.log.read import read_records
from tests.support.tools import ARENA

PATIENCE_S = 60


def eventually(condition, what="the condition"):
    """The first true value that `condition` returns."""
    deadline = time.monotonic() + PATIENCE_S
    while not (value := condition()):
        assert time.monotonic() < deadline, f"gave up waiting for {what}"
        time.sleep(0.05)
    return value


class Wire:
    """A client on a blocking socket."""

    def __init__(self, port, wrap=None):
        self.socket = socket.create_connection(("127.0.0.1", port), timeout=PATIENCE_S)
        self.socket.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
        self.socket = wrap(self.socket) if wrap else self.socket
        self.file = self.socket.makefile("r", encoding="ascii")
        self.heard = []

    def send(self, text):
        self.socket.sendall(f"{text}\n".encode())
        return self

    def until(self, *verbs):
        """The next line with one of these verbs."""
        for text in self.file:
            self.heard.append(line := parse_line(text))
            if line.verb in verbs:
                return line
        raise AssertionError(f"the server closed before {verbs}, after {self.heard[-3:]}")

    def play_until(self, *verbs):
        """Call every bid, and open with the smallest, until a line with one of these verbs."""
        while (line := self.until("TURN", *verbs)).verb not in verbs:
            self.send(f"{'LIAR' if 'liar' in line.keys['can'] else 'RAISE'} id={line.keys['id']}")
        return line

    def ask(self, command):
        """The keys of each line of a listing."""
        start = len(self.heard)
        self.send(command).until("OK")
        return [line.keys for line in self.heard[start:-1] if line.verb != "ARENA"]

    def close(self):
        self.file.close()
        with suppress(OSError):
            self.socket.close()


@dataclass
class Served:
    process: subprocess.Popen
    data: Path
    errors: Path
    port: int = 0
    web: str | None = None
    """The site's URL, without a trailing slash."""
    tls_port: int | None = None

    def __post_init__(self):
        self.wires = []

    @property
    def stderr(self):
        return self.errors.read_text(encoding="utf-8")

    def connect(self, lines="", **options):
        self.wires.append(wire := Wire(options.pop("port", self.port), **options))
        return wire.send(lines) if lines else wire

    def records(self):
        def fail(warning):
            raise AssertionError(warning)

        return list(read_records([self.data], fail))

    def stop(self):
        """Stop it at once, as a second Ctrl-C does."""
        for wire in self.wires:
            wire.close()
        for number in (signal.SIGTERM, signal.SIGINT):
            self.process.send_signal(number)
        try:
            return self.process.wait(PATIENCE_S)
        finally:
            self.process.kill()
            self.process.stdout.close()


@contextmanager
def serving(folder, *flags, config=None, house=False, web=False, command=ARENA):
    """Serve `folder`/data on free ports. `config` is the text of a config file."""
    data, errors = folder / "data", folder / "serve.err"
    flags = [*([] if house else ["--no-house"]), *(["--web-port", "0"] if web else ["--no-web"]), *flags]
    if config is not None:
        (folder / "arena.toml").write_text(config, encoding="utf-8")
        flags += ["--config", folder / "arena.toml"]
    with errors.open("wb") as stderr:
        argv = [*command, "serve", "--port", "0", "--data", data, *flags]
        process = subprocess.Popen(argv, stdout=subprocess.PIPE, stderr=stderr, text=True)
    served = Served(process, data, errors)

    def announced(prefix):
        line = process.stdout.readline()
        assert line.startswith(prefix), served.stderr
        return line.removeprefix(prefix).strip()

    try:
        served.port = int(announced("listening on ").rpartition(":")[2])
        served.web = announced("web on ") if web else None
        served.tls_port = int(announced("tls on ").rpartition(":")[2]) if "[tls]" in (config or "") else None
        yield served
    finally:
        served.stop()
    assert "Traceback" not in served.stderr, served.stderr
