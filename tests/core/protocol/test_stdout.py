import random

import pytest

from arena.core.protocol.errors import BadReply
from arena.core.protocol.stdout import StdoutReader
from tests.support.lobby import noise, pieces

TURN = "TURN id=7 match=k3v9x0q2m700 seat=0 dice=1,2 bid=2x4 can=bid,raise,liar"
PROSE = [
    "Hello from the pygame community. https://www.pygame.org/contribute.html",
    "Hello, world!",
    "HELLO FROM THE SOLVER",
    "hello from the lab",
    "Play with us",
    "Play nicely",
    "Stop",
    "Stop words loaded",
    "stop reason=converged",
    "Quit",
    "QUIT with Ctrl-C",
    "Resign threshold: 0.1",
    "Status: ready",
    "Watch out",
    "rank 3",
    "Sum of weights 1.0",
    "Raise the limit",
    "\x16\x03\x01 \udcff\udcfe\0 caf\udce9",
    "x" * 100_000,
]


def reader(opening=b"HELLO bot\nPLAY\n"):
    strays = []
    made = StdoutReader(strays.append, lambda: None)
    made.feed(opening)
    return made, strays


def raw(text):
    return text.encode(errors="surrogateescape")


@pytest.mark.parametrize("prose", PROSE, ids=lambda text: ascii(text[:20]))
def test_prose_is_reported_wherever_it_comes_and_is_never_a_request(prose):
    lines = ["HELLO bot tables=4", "PLAY", "LIAR id=1"]
    made, strays = reader(b"")
    assert made.feed(raw("".join(f"{prose}\n{line}\n" for line in lines))) == lines
    assert len(strays) == 3


@pytest.mark.parametrize(
    "debug",
    [
        *(TURN, f"got {TURN}", "sending BID 9 6 id=7", "[debug] RAISE id=7", "thinking id=7", "id=7"),
        *("bid is 2x4 id=7", "Liar probability 0.3 id=7", "LIAR", "LIAR id=7", "'LIAR id=7'"),
    ],
)
def test_debug_text_with_the_open_id_is_not_the_reply_however_it_is_split(debug):
    for seed in range(5):
        made, strays = reader()
        data = f"{debug}\nLIAR id=7\n{debug}\n".encode()
        assert [line for piece in pieces(data, random.Random(seed)) for line in made.feed(piece)] == [
            "LIAR id=7"
        ]
        assert (strays[0], made.holding) == (debug, False)


@pytest.mark.parametrize(
    "bar",
    [
        "\r 50%|#  |\r100%|###| 9/9 [00:01<00:00]",
        "\r50%\r",
        "thinking... ",
        "# # # ",
        "\x1b[0m",
        "." * 70_000,
        "\udcff",
        TURN,
    ],
    ids=lambda text: ascii(text[:20]),
)
def test_a_line_may_follow_text_that_has_no_newline_and_is_held_only_once(bar):
    made, strays = reader(b"")
    assert made.feed(raw(f"{bar}HELLO bot\n{bar}PLAY\n")) == ["HELLO bot", "PLAY"]
    first = made.feed(raw(f"{bar}BID 3 4 id=7\n"))
    made.release()
    assert first + made.feed(b"") == ["BID 3 4 id=7"]
    assert made.feed(raw(f"{bar}LIAR id=8\n")) == ["LIAR id=8"]
    assert strays


@pytest.mark.parametrize("reply", ["FOLD id=7", "BID 3 id=7", "None id=7", "3 4 id=7", "LIAR"])
def test_a_bad_reply_that_nothing_follows_goes_to_the_referee(reply):
    made, _ = reader()
    assert made.feed(f"{reply}\n".encode()) == []
    made.release()
    assert made.feed(b"") == [reply]


def test_debug_text_that_was_once_taken_for_a_reply_is_not_taken_again():
    made, _ = reader()
    made.feed(b"thinking id=7\n")
    made.release()
    made.feed(b"LIAR id=7\n")
    assert (made.feed(b"thinking id=8\n"), made.holding) == ([], False)
    assert made.feed(b"LIAR id=8\n") == ["LIAR id=8"]


@pytest.mark.parametrize(
    "lines",
    [
        [
            "PING",
            "POOLS",
            "HELLO a@v2 secret=s tables=2 # hi",
            "PLAY duel matches=1",
            "PLAY",
            "RANK duel",
            "STOP",
        ],
        ["hello a", "play", "bid\t3x4  ID=1 # é", "reroll 3 4 keep=1,2 id=2", "resign match=m", "quit"],
        ["Hello a", "Play duel", "Bid 99 6 id=1", "Liar id=2 why=luck", "Resign k3v9x0q2m700", "Stop"],
    ],
)
def test_the_protocol_passes_in_any_case_and_ending(lines):
    made, strays = reader(b"")
    assert made.feed(("\ufeff" + "\r\n\r\n# a comment\r\n".join(lines) + "\r\n").encode()) == lines
    assert strays == []


def test_prose_that_comes_first_is_not_taken_for_a_bad_sign_in():
    made, _ = reader(b"")
    assert made.feed(b"hello from the lab\nplay on\nHELLO bot\nPLAY\n") == ["HELLO bot", "PLAY"]


def test_a_flood_hides_no_move_and_a_move_spelt_as_before_is_still_played_only_once():
    made, _ = reader(b"HELLO bot\nPLAY\nLIAR id=1\n")
    assert made.feed(b"y\n" * 3000 + b"LIAR id=2\n" + b"y\n" * 3000) == ["LIAR id=2"]
    assert made.feed(b"LIAR id=3\nLIAR id=4\n") == ["LIAR id=3", "LIAR id=4"]
    assert made.feed(b"LIAR id=4\n") + made.feed(b"LIAR id=5\nLIAR id=5\n") == ["LIAR id=5"]


def test_a_hello_that_was_meant_is_left_for_the_server_to_refuse_and_its_secret_is_not_quoted():
    made, strays = reader(b"")
    assert made.feed(b"HELLO my bot secret=hush\nPLAY\n") == ["HELLO my bot secret=hush"]
    assert "one word" in made.hello_advice
    assert "hush" not in "".join(strays)


@pytest.mark.parametrize(
    ("output", "bad_reply"),
    [
        (b"LIAR\n", BadReply.NO_ID),
        (b"LIAR id= 2\n", BadReply.NO_ID),
        (b"BID 3 4 id: 2\n", BadReply.NO_ID),
        (b"BID 3 4 2\n", BadReply.NO_ID),
        (b"RAISE id=1\n", BadReply.WRONG_ID),
        (b"LIAR id=2", BadReply.NO_NEWLINE),
        (b"{}\n", BadReply.STRAY),
    ],
)
def test_it_says_what_came_in_place_of_a_reply(output, bad_reply):
    made, _ = reader(b"HELLO bot\nPLAY\nLIAR id=1\n")
    assert (made.feed(output), made.bad_reply) == ([], bad_reply)


def test_no_noise_loses_the_move_that_follows_or_gives_a_line_too_long_to_pass_on():
    rng = random.Random(1)
    made, _ = reader()
    for turn in range(100, 600):
        lines = made.feed(noise(rng) + b"\n") + made.feed(b"LIAR id=%d\n" % turn)
        assert lines[-1] == f"LIAR id={turn}"
        assert max(len(line.encode()) for line in lines) <= 1024


def test_a_familiar_move_with_an_endless_id_is_cut_short():
    made, _ = reader()
    assert made.feed(b"RAISE id=4\n") == ["RAISE id=4"]
    (line,) = made.feed(b"RAISE id=" + b"9" * 4400 + b"\n")
    assert len(line) <= 1024
