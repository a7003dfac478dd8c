"""A real ladder that takes uploads, and its students."""

import json
import os
from base64 import b64encode
from contextlib import contextmanager
from dataclasses import dataclass

from arena.runtime.programs.samples import sample
from tests.site.visiting import get
from tests.support.serving import eventually, serving
from tests.support.tools import arena, need_program

BOT = sample("python").read_text(encoding="utf-8")
CRASHES_IN_ITS_FOURTH_MATCH = BOT.replace(
    "    for line in reader:\n",
    "    matches = 0\n"
    "    for line in reader:\n"
    "        matches += line.startswith('MATCH')\n"
    "        assert matches < 4, 'the <b>fourth</b> match'\n",
)


@dataclass
class Student:
    site: str
    name: str
    secret: str

    def ask(self, path="", method="GET", body=None, **options):
        credentials = b64encode(f"{self.name}:{self.secret}".encode()).decode()
        headers = {"Authorization": f"Basic {credentials}", **options.pop("headers", {})}
        return get(self.site, f"/api/my{path}", method=method, headers=headers, body=body, **options)

    def upload(self, content=BOT, file="bot.py"):
        return self.ask(f"/uploads/{file}", "PUT", content.encode() if isinstance(content, str) else content)

    def run(self, command, *args, **options):
        """Such as `submit` or `my bots`."""
        env = {**os.environ, "ARENA_SECRET": self.secret}
        return arena(*command.split(), self.site, *args, "--name", self.name, env=env, **options)

    def bots(self):
        return json.loads(self.run("my bots", "--json").stdout)


def invite(served, *names):
    rows = arena("admin", "invite", *names, "--data", served.data).stdout.splitlines()[1:]
    return [Student(served.web, *row.split(",")[:2]) for row in rows]


@contextmanager
def taking_uploads(folder, *flags, submissions="", auth="invite", top="", **options):
    """`submissions` is the text that follows the heading of that table, and `top` what precedes it."""
    need_program("bwrap")
    config = f'auth = "{auth}"\n{top}\n[submissions]\n{submissions}'
    with serving(folder, *flags, config=config, web=True, **options) as served:
        eventually(lambda: get(served.web, "/api/my").status == 401)
        yield served
