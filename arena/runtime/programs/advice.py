"""The remedy for a failure that the arena's terms caused, and that the bot's author does not see at home."""

import re

from arena.text import printable, shortened

_NO_NETWORK = "A build has no network"
_NO_MODULE = r"No module named '(\w+)'"
_NOT_INSTALLED = (
    "Its Python has no {}, and requirements.txt and pyproject.toml's dependencies are not installed."
)
_JARS = "The arena fetches nothing that pom.xml or build.gradle names: put the jar with {} in lib/."
_SANDBOX_REMEDIES = {
    r"(?i:read-only file system)|\bEROFS\b|ReadOnlyFilesystem|readonly database": (
        "A bot's own folder is read-only: write files under /tmp, or print to stderr."
    ),
    r"[Cc]ould not resolve host|failure in name resolution|[Nn]etwork is unreachable|EAI_AGAIN|UnknownHost": (
        "There is no network, for a bot or for its build: hand in all that it needs."
    ),
    _NO_MODULE: (
        f"{_NOT_INSTALLED} If it is yours, hand in the whole folder. If not, ask the host for it, or put it "
        "beside your code with pip install --target . PACKAGE. A ladder's /start lists the packages it has."
    ),
}
_REMEDIES = {
    _NO_MODULE: f"{_NOT_INSTALLED} Activate an environment that has it.",
    r"Cannot find (?:module|package) '([\w@][^'\s:]*)'": (
        "The arena runs no npm install: hand in node_modules with {}, after npm install --omit=dev."
    ),
    r"error: package ([\w.]+) does not exist": _JARS,
    r"NoClassDefFoundError: ([\w/]+)$": _JARS,
    r"no main manifest attribute": "Give the jar a Main-Class, or hand in its sources.",
    r"UnsupportedClassVersionError": "It was built for a newer Java than is installed: hand in its sources.",
    r"offline mode|--offline was specified": (
        f"{_NO_NETWORK}: run cargo vendor, save what it prints as .cargo/config.toml, and hand in both."
    ),
    r"GOPROXY=off|missing go\.sum entry|no required module provides": (
        f"{_NO_NETWORK}: run go mod vendor, and hand in the vendor folder."
    ),
    r"FetchContent|FETCHCONTENT|-populate": (
        f"{_NO_NETWORK}: hand in what CMake would fetch, and use add_subdirectory. If only tests need it, "
        "put them under if(BUILD_TESTING)."
    ),
}


def remedy(output: str, *, sandboxed: bool) -> str:
    """Given what a bot or its build printed, return the remedy for its last such failure, or nothing."""
    remedies = _REMEDIES | _SANDBOX_REMEDIES if sandboxed else _REMEDIES
    found = [
        (each, text) for sign, text in remedies.items() for each in re.finditer(sign, output, re.MULTILINE)
    ]
    if not found:
        return ""
    sign, text = max(found, key=lambda each: each[0].start())
    return text.format(*(printable(shortened(name, 80)) for name in sign.groups()))
