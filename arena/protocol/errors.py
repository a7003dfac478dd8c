"""What the server says when it will not do something."""


class Refusal(Exception):
    """A client's mistake: a stable `code` for programs, and `advice` that tells a person what to do."""

    def __init__(self, code: str, advice: str) -> None:
        super().__init__(advice)
        self.code = code
        self.advice = advice


def quoted(text: str) -> str:
    """A client's own words, short and in ASCII, for use in advice."""
    return ascii(text if len(text) <= 40 else text[:40] + "...")
