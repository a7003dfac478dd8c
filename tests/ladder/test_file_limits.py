import pytest

from arena.errors import UsageError
from arena.ladder.accounts.class_list import MAX_CLASS_LIST, read_class_list
from arena.ladder.config import load_config, parse_config
from arena.toml_files import MAX_BYTES

KEY = "a." * 20_000 + "a"
DOTS = "." * 100
BEYOND = {
    "dotted key": (f"window = 1\n{KEY} = 1", "line 2 has more than 300 dots"),
    "dotted section": (f"[{KEY}]", "line 1 has more"),
    "dotted inline key": (f"x = {{{KEY} = 1}}", "line 1 has more"),
    "quoted parts": ('"=" . ' * 9000 + "a = 1", "line 1 has more"),
    "deep key": ("a." * 20 + "a = 1", "a is nested more than 16 deep"),
    "deep list": ("x = " + "[" * 20_000 + "]" * 20_000, "nested more than 16 deep"),
    "deep table": ("x = " + "{a=" * 20 + "1" + "}" * 20, "x is nested more than 16 deep"),
    "huge number": ("window = " + "9" * 30, "window: the number is too large"),
    "huge hexadecimal": (
        "[pools.a.rules]\nstart_dice = 0x" + "f" * 9000,
        "start_dice: the number is too large",
    ),
    "endless number": ("window = " + "9" * 9000, "not valid TOML"),
    "long key": ("k" * 50_000 + " = 1", "there is no key"),
    "huge file": ("#" * (MAX_BYTES + 1), "larger than 1 MiB"),
}


@pytest.mark.parametrize(("text", "cause"), BEYOND.values(), ids=BEYOND)
def test_a_config_beyond_a_limit_is_refused_briefly(tmp_path, text, cause):
    path = tmp_path / "arena.toml"
    path.write_text(text)
    with pytest.raises(UsageError, match=cause) as caught:
        load_config(path)
    assert len(str(caught.value)) < 1000


@pytest.mark.parametrize("quote", ['"', "'", '"""', "'''"])
def test_dots_in_text_and_comments_are_no_key(quote):
    text = f"# {DOTS}\n[[bots]]\nname = 'a'\ncommand = {quote}{DOTS}{quote} # it's {DOTS}"
    assert parse_config(text.encode()).bots[0].command == DOTS


def test_a_class_list_of_20000_loads_and_a_huge_one_is_refused(tmp_path):
    path = tmp_path / "class.csv"
    path.write_text("name,email\n" + "".join(f"s{n},s{n}@school.example\n" for n in range(20_000)))
    assert len(read_class_list(path, print)) == 20_000
    path.write_text("a" * (MAX_CLASS_LIST + 1))
    with pytest.raises(UsageError, match="larger than 4 MiB"):
        read_class_list(path, print)
