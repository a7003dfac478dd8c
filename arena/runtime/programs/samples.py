"""The sample bots, as starting points."""

import re
import shutil
from pathlib import Path

from arena.errors import ArenaError, UsageError, suggest
from arena.runtime.programs.languages import LANGUAGES
from arena.runtime.programs.program import PYTHON, name_from

SAMPLES = {
    "python": "bot.py",
    "bash": "bot.sh",
    "javascript": "bot.js",
    "c": "bot.c",
    "go": "bot.go",
    "rust": "bot.rs",
    "java": "Bot.java",
}
_BY_SUFFIX = {Path(file).suffix: language for language, file in SAMPLES.items()}
_NICKNAMES = {"node": "javascript", "golang": "go", "shell": "bash", "python3": "python"}


def shipped(name: str) -> Path:
    """A wheel has the samples and two manuals inside the package, and a checkout has them beside it."""
    package = Path(__file__).parents[2]
    return package / name if (package / name).exists() else package.parent / name


def sample(language: str) -> Path:
    return shipped("sample_bots") / SAMPLES[language]


def write_starter(language: str | None, target: Path | None) -> Path:
    """Copy a sample to a new file, and return its path. Either argument implies the other."""
    implied = _BY_SUFFIX.get(target.suffix.lower()) if target else None
    language = _language(language or implied or "python")
    if implied and implied != language:
        raise UsageError(f"{target} is a name for a file in {implied}, not in {language}")
    source = sample(language)
    text = source.read_text(encoding="utf-8")
    try:
        path = target or Path()
        if path.is_dir():
            path /= source.name
        else:
            path = path if implied else path.with_name(path.name + source.suffix)
            text = re.sub(r"\bsample-\w+", name_from(path.stem), text)
        path.parent.mkdir(parents=True, exist_ok=True)
    except OSError as error:
        raise ArenaError(f"cannot write in {error.filename}: {error.strerror}") from None
    try:
        with path.open("x", encoding="utf-8", newline="\n") as file:
            file.write(text)
    except FileExistsError:
        raise ArenaError(
            f"{path} exists already; give another name: arena new --lang {language} NAME"
        ) from None
    except OSError as error:
        raise ArenaError(f"cannot write {path}: {error.strerror}") from None
    return path


def missing_tool(source: Path) -> str | None:
    """The compiler or interpreter that a source file needs, if it is not installed."""
    recipe = LANGUAGES[source.suffix.lower()]
    tool = (recipe.build or recipe.run)[0]
    return None if tool == PYTHON or shutil.which(tool) else tool


def _language(word: str) -> str:
    word = word.lower()
    language = _NICKNAMES.get(word) or _BY_SUFFIX.get(f".{word}", word)
    if language not in SAMPLES:
        raise UsageError(f"there is no starter in {word!r}; {suggest(word, SAMPLES)}")
    return language
