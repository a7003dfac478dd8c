"""The allowed ways to hand over the server's lines, which `arena check` tries. Each returns its writes."""

from collections.abc import Callable

Delivery = Callable[[list[str]], list[str]]

_LONGEST_LINE = 8192


def one_by_one(lines: list[str]) -> list[str]:
    return lines


def merged(lines: list[str]) -> list[str]:
    return ["".join(lines)]


def split(lines: list[str]) -> list[str]:
    """Each line is cut in its verb and before its end, and its newline travels with the next line."""
    return "".join(f"{line[:2]}\0{line[2:-4]}\0{line[-4:]}" for line in lines).split("\0")


def with_unknown_verbs(lines: list[str]) -> list[str]:
    strangers = "TURNOUT id=0 can=liar\nDONEGAL\nNEWS about=TURN next=DONE last=BYE\n"
    return [strangers + "".join(lines)]


def with_unknown_keys(lines: list[str]) -> list[str]:
    """The new keys end as known ones do, and the known ones come in reverse."""

    def rewrite(line: str) -> str:
        verb, *pairs = _bare(line).split()
        return " ".join([verb, "uid=0", "scan=no", *reversed(pairs), "lastbid=9x9"]) + "\n"

    return merged([rewrite(line) for line in lines])


def with_comments(lines: list[str]) -> list[str]:
    return merged([f"{_bare(line)} # for people, so id=0 and can=liar mean nothing here\n" for line in lines])


def lengthened(lines: list[str]) -> list[str]:
    def pad(line: str) -> str:
        filler = "x" * (_LONGEST_LINE - len(line) - len(" pad=") - 1)
        return line.replace("TURN ", f"TURN pad={filler} ", 1) if line.startswith("TURN ") else line

    return merged([pad(line) for line in lines])


def _bare(line: str) -> str:
    return line.partition(" #")[0].rstrip()
