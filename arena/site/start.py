"""For a newcomer who has installed nothing: the sample bots, the protocol and the rules."""

import re
from functools import cache
from pathlib import PurePosixPath

from markdown_it import MarkdownIt
from markdown_it.token import Token
from markupsafe import Markup
from msgspec import Struct
from starlette.requests import Request
from starlette.responses import PlainTextResponse, Response
from starlette.routing import Route

from arena.ladder.requests import Join
from arena.runtime.programs.samples import SAMPLES, sample, shipped
from arena.site.archive import NotFound
from arena.site.owners import software_of
from arena.site.pages import page
from arena.site.site import site_of
from arena.site.streams import attachment
from arena.site.templating import link

_COMMANDS = {
    "python": ("Python", "", "python3 bot.py"),
    "bash": ("Bash", "", "bash bot.sh"),
    "javascript": ("JavaScript", "", "node bot.js"),
    "c": ("C", "cc -o bot bot.c && ", "./bot"),
    "go": ("Go", "", "go run bot.go"),
    "rust": ("Rust", "rustc bot.rs && ", "./bot"),
    "java": ("Java", "", "java Bot.java"),
}
"""Each language's title, and how its sample is built and run."""
_MANUALS = {"/protocol": "protocol.md", "/rules": "docs/reference/rules.md"}
_USAGE_END = re.compile(r"^(.*)Without MATCHES it plays.*\n", re.MULTILINE)


class Starter(Struct, frozen=True):
    language: str
    title: str
    file: str
    command: str
    """It puts the bot on this ladder."""


def _starters(join: Join) -> list[Starter]:
    secret = "" if join.auth == "open" else "ARENA_SECRET=yoursecret "
    where = f"{join.host} {join.port} yourname {join.pool or ''}".rstrip()
    pool = f" --pool {join.pool}" if join.pool else ""

    def command(language: str, build: str, run: str) -> str:
        if join.by_tcp:
            return f"{build}{secret}{run} {where}"
        return f"{secret}arena connect {join.url} --name yourname{pool} -- {SAMPLES[language]}"

    return [
        Starter(language, title, SAMPLES[language], command(language, build, run))
        for language, (title, build, run) in _COMMANDS.items()
    ]


def _join(request: Request) -> Join:
    if join := site_of(request).join_for(request):
        return join
    raise NotFound("This site shows saved logs, so there is no ladder to join.")


async def _start(request: Request) -> Response:
    site, join = site_of(request), _join(request)
    pools = [pool for pool in await site.in_thread(site.archive.pools) if pool.open]
    return await page(
        request,
        "start.html",
        join=join,
        starters=_starters(join),
        pools=pools,
        software=await software_of(request),
    )


async def _sample(request: Request) -> Response:
    """With no arguments it still plays on standard input, so the same file can be checked or handed in."""
    name = request.path_params["name"]
    starter = next((starter for starter in _starters(_join(request)) if starter.file == name), None)
    if starter is None:
        raise NotFound(f"There is no sample bot called {name}.")
    text = _USAGE_END.sub(
        lambda line: (
            f"{line[0]}{line[1]}To join the ladder that this file came from:\n{line[1]}  {starter.command}\n"
        ),
        sample(starter.language).read_text(encoding="utf-8"),
    )
    return PlainTextResponse(text, headers=attachment(name))


async def _manual(request: Request) -> Response:
    title, body = await site_of(request).in_thread(_rendered, _MANUALS[request.scope["path"]], link("/"))
    return await page(request, "manual.html", title=title, body=body)


@cache
def _rendered(file: str, home: str) -> tuple[str, Markup]:
    """Its title, and all of it as HTML, whose links depend on where `home` is."""
    markdown = MarkdownIt("js-default")
    tokens = markdown.parse(shipped(file).read_text(encoding="utf-8"))
    for at, token in enumerate(tokens):
        if token.type == "heading_open":
            token.attrSet("id", re.sub(r"[^\w-]", "", tokens[at + 1].content.lower().replace(" ", "-")))
        for child in token.children or ():
            if child.type == "link_open":
                _relink(child)
    return tokens[1].content, Markup(markdown.renderer.render(tokens, markdown.options, {}))


def _relink(anchor: Token) -> None:
    """A link to a page of the manual that the site does not have is left as plain text."""
    file, mark, section = str(anchor.attrs.pop("href")).partition("#")
    paths = {PurePosixPath(source).name: path for path, source in _MANUALS.items()} | {"": ""}
    if (path := paths.get(PurePosixPath(file).name)) is not None:
        anchor.attrSet("href", (path and link(path)) + mark + section)


ROUTES = [
    Route("/start", _start),
    Route("/start/{name}", _sample),
    *(Route(path, _manual) for path in _MANUALS),
]
