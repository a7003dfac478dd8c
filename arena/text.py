"""Users' text, made safe to show."""


def printable(text: str) -> str:
    """Escape control characters, so that a terminal shows them and does not obey them."""
    if text.isprintable():
        return text
    return "".join(char if char.isprintable() else ascii(char)[1:-1] for char in text)


def plural(count: int, one: str, many: str = "") -> str:
    """A count with its noun: `1 die`, `2 dice`."""
    return f"{count:,} {one if count == 1 else many or one + 's'}"
